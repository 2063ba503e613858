#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/change/diff.h"

namespace beagle {

struct LineRange {
  std::uint32_t first, last;

  /// "7" or "7-9".
  [[nodiscard]] std::string text() const;
};

[[nodiscard]] std::vector<LineRange> ranges_of(const std::set<std::uint32_t>& lines);

/// Which changed lines a campaign has reached, as its folder keeps them in changed_lines.json.
struct ChangeReach {
  /// Only lines that have code are in either.
  struct File {
    std::set<std::uint32_t> reached, missed;
  };

  /// Runs the queues, the crashes and the latest hangs of the campaign in `folder`. Throws a UserError.
  [[nodiscard]] static ChangeReach measure(const ChangedLines& diff, const TargetOptions& target,
                                           const std::filesystem::path& folder);
  /// From `folder`, or else from the first of its `instances` that has one.
  [[nodiscard]] static std::optional<ChangeReach> load(const std::filesystem::path& folder,
                                                       std::span<const std::filesystem::path> instances);
  /// What was kept says nothing of a campaign that has gone on since.
  static void forget(const std::filesystem::path& folder);
  void save(const std::filesystem::path& folder) const;

  /// Sentences with the counts, safe to print.
  [[nodiscard]] std::string headline() const;

  std::map<std::string, File> files;
  /// The changed files of which the program has no code.
  std::vector<std::string> other_files;
};

}  // namespace beagle
