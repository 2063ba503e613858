#include "llvm_mode/checking/archive.h"

#include <ar.h>

#include <algorithm>
#include <charconv>

namespace beagle::checking {
namespace {

constexpr std::string_view kThinMagic = "!<thin>\n";

std::size_t number_in(std::string_view text) {
  std::size_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

/// A long name is "/OFFSET", into a table of its own.
std::string name_of(std::string_view field, std::string_view long_names) {
  if (!field.starts_with('/')) return std::string{field.substr(0, field.find('/'))};
  const std::string_view rest = long_names.substr(std::min(number_in(field.substr(1)), long_names.size()));
  return std::string{rest.substr(0, rest.find("/\n"))};
}

}  // namespace

bool is_archive(std::string_view bytes) { return bytes.starts_with(ARMAG) || bytes.starts_with(kThinMagic); }

std::vector<Member> members_of(const std::filesystem::path& archive) {
  const MappedFile file{archive};
  if (!is_archive(file.bytes())) return {};
  const bool thin = file.bytes().starts_with(kThinMagic);
  std::vector<Member> members;
  std::string_view long_names;
  for (std::string_view rest = file.bytes().substr(SARMAG); rest.size() >= sizeof(ar_hdr);) {
    const std::string_view field = rest.substr(0, sizeof ar_hdr::ar_name);
    const bool is_table = field.starts_with("/ ") || field.starts_with("//") || field.starts_with("/SYM64/");
    const std::size_t size = number_in(rest.substr(offsetof(ar_hdr, ar_size), sizeof ar_hdr::ar_size));
    rest.remove_prefix(sizeof(ar_hdr));
    if (thin && !is_table) {
      const std::string name = name_of(field, long_names);
      const MappedFile member{archive.parent_path() / name};
      if (!member.is_missing()) members.push_back({name, member, member.bytes()});
      continue;
    }
    if (size > rest.size()) break;
    if (field.starts_with("//")) long_names = rest.substr(0, size);
    if (!is_table) members.push_back({name_of(field, long_names), file, rest.substr(0, size)});
    rest.remove_prefix(std::min(size + size % 2, rest.size()));
  }
  return members;
}

}  // namespace beagle::checking
