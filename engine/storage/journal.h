#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// A journal lets peers learn what is new in a queue without listing it. After a header, it has a line with
// the name of each file, added once that file is whole, and again whenever trimming has replaced it.
namespace beagle {

/// Within the instance's folder. AFL empties .synced when it starts a new campaign there.
inline constexpr const char* kJournalPath = ".synced/own.journal";

struct JournalHeader {
  static constexpr std::size_t kSize = 51;

  /// Drawn at random. A new one tells peers that ids start again.
  std::uint64_t campaign = 0;
  /// The inode of the queue that it describes. AFL's resume makes a new queue, and so does a copy.
  std::uint64_t queue = 0;

  /// "beagle-journal-1 CAMPAIGN QUEUE\n", with 16 hexadecimal digits for each number.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] static std::optional<JournalHeader> parse(std::string_view journal);
};

struct JournalLine {
  std::string_view name;
  /// The hash of the path that a fresh process took on a find.
  std::optional<std::uint32_t> confirmed_path{};

  /// The name, perhaps a tab and the hash in hexadecimal, and a newline.
  [[nodiscard]] std::string text() const;
  /// `line` is without its newline.
  [[nodiscard]] static JournalLine parse(std::string_view line);
};

}  // namespace beagle
