#pragma once

// How afl-cc writes down a compilation or a link. The recorder includes this too, and is C++17.
//
// A record is a row of fields: a tag, a text, and a NUL. The linker joins the units' records end to end.
// A reader passes over tags that it does not know.

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

namespace beagle::checking {

inline constexpr const char* kUnitsSection = ".beagle.units";
inline constexpr const char* kLinkSection = ".beagle.link";

/// SymbolNames the file in which afl-cc gives the recorder its orders: the fields that the command's units
/// share, then each source with its language.
inline constexpr const char* kOrdersVariable = "__BEAGLE_RECORD";

enum class Tag : char {
  kStart = 'R',
  /// The command ran as afl-c++.
  kCxx = '+',
  kFolder = 'd',
  kArgument = 'a',
  /// What a prefix map puts in place of a folder. In the other fields, kRootMark and the map's number,
  /// counted from 'A', stand for that folder.
  kRoot = 'r',
  /// Holds for the source that follows.
  kLanguage = 'x',
  kSource = 's',
  /// 16 hex digits of hash_contents(), then the path. The source is the first.
  kFile = 'f',
  /// The unit has assembly that may write to memory.
  kAssembly = 'A',
  /// The unit has the checks of UndefinedBehaviorSanitizer.
  kUndefinedChecks = 'u',
  /// In orders only: a folder that a prefix map hides.
  kHiddenFolder = 'h',
  /// In orders only: the file in which clang lists the headers that it reads.
  kHeaderList = 'l',
};

inline constexpr char kRootMark = '\1';
inline constexpr std::size_t kHashDigits = 16;

struct Field {
  Tag tag;
  std::string_view text;
};

inline void add_field(std::string& record, Tag tag, std::string_view text = {}) {
  record += static_cast<char>(tag);
  record.append(text).push_back('\0');
}

inline std::vector<Field> fields_of(std::string_view records) {
  std::vector<Field> fields;
  for (std::size_t end = 0; (end = records.find('\0')) != std::string_view::npos;) {
    if (end > 0) fields.push_back({static_cast<Tag>(records[0]), records.substr(1, end - 1)});
    records.remove_prefix(end + 1);
  }
  return fields;
}

/// Puts marks in place of the folders that prefix maps hide.
inline std::string without_folders(std::string text, const std::vector<std::string>& hidden) {
  for (std::size_t index = 0; index < hidden.size(); ++index) {
    for (std::size_t at = 0; (at = text.find(hidden[index], at)) != std::string::npos; ++at) {
      const std::size_t end = at + hidden[index].size();
      if (end == text.size() || std::strchr("/\":", text[end]) != nullptr)
        text.replace(at, end - at, {kRootMark, static_cast<char>('A' + index)});
    }
  }
  return text;
}

/// In hex. It takes eight bytes at a step, since every compilation hashes its headers.
inline std::string hash_contents(std::string_view bytes) {
  std::uint64_t sum = bytes.size();
  const auto add = [&](std::uint64_t word) {
    sum = (sum ^ word) * 0x9e3779b97f4a7c15;
    sum ^= sum >> 29;
  };
  std::uint64_t word = 0;
  for (; bytes.size() >= sizeof word; bytes.remove_prefix(sizeof word)) {
    std::memcpy(&word, bytes.data(), sizeof word);
    add(word);
  }
  for (const char letter : bytes) add(static_cast<std::uint8_t>(letter));
  add(0);
  std::string digits(kHashDigits, '0');
  for (char& digit : digits) {
    digit = "0123456789abcdef"[sum >> 60];
    sum <<= 4;
  }
  return digits;
}

}  // namespace beagle::checking
