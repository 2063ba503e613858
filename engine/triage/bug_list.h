#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "engine/triage/bug.h"

namespace beagle {

/// What FOLDER/bugs.json and FOLDER/bugs/ hold. Failures are UserErrors that name the file.
struct BugList {
  /// Gives an empty list if there is no bugs.json. Refuses one that is damaged or of a newer format.
  [[nodiscard]] static BugList load(const std::filesystem::path& folder);
  /// The same, but passes over a damaged file, for a caller that will make it anew.
  [[nodiscard]] static BugList load_if_sound(const std::filesystem::path& folder);

  /// Writes bugs.json, with the worst bug first.
  void save() const;
  /// Writes the bug's own folder. Comes before the save() that first lists it.
  void save(const Bug& bug) const;

  [[nodiscard]] std::filesystem::path folder_of(const Bug& bug) const { return folder / "bugs" / bug.id; }
  /// Open bugs first, and among them the worst.
  [[nodiscard]] std::vector<const Bug*> by_severity() const;

  std::filesystem::path folder;
  /// How the program was last run, and from where. The command is empty if that is not known.
  TargetOptions target{};
  std::filesystem::path directory{};
  std::vector<Bug> bugs{};
  /// Saved findings that there was no time to look at.
  std::size_t unexamined_crashes = 0;
  std::size_t unexamined_hangs = 0;
};

}  // namespace beagle
