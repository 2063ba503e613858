#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/bugs/campaign_bugs.h"
#include "engine/bugs/known_bugs.h"
#include "engine/change/reach.h"
#include "tools/cli/options.h"
#include "tools/cli/terminal.h"

namespace beagle {

/// What afl-fuzz, afl-triage and afl-report do with a list of bugs at their end.
struct Gate {
  bool fail_on_crash = false, fail_on_new = false;
  KnownBugs known;
  std::optional<std::filesystem::path> sarif;
  /// If the campaign had --diff.
  std::optional<ChangeReach> change;
  /// Where the command was started.
  std::filesystem::path root = std::filesystem::current_path();

  /// They write to this object.
  [[nodiscard]] std::vector<Option> options();

  [[nodiscard]] bool can_fail() const { return fail_on_crash || fail_on_new; }
  /// " (new)" or " (from before)", where that matters.
  [[nodiscard]] std::string age_of(const Bug& bug) const;
  /// Lines on the changed lines. Empty without a `change`.
  [[nodiscard]] std::string change_text() const;
  /// As short as it can be from `root`, and safe to print and paste.
  [[nodiscard]] std::string shown(const std::filesystem::path& path) const;
  /// A count, and a line for each bug. Empty if there is nothing to say.
  [[nodiscard]] std::string summary(const BugList& list, const Terminal& terminal,
                                    const BugHomes& homes = {}) const;
  /// Writes the SARIF file, and gives the command's exit status.
  [[nodiscard]] int close(const BugList& list, const BugHomes& homes = {}) const;
};

/// "1a2b3c4d  high    heap-buffer-overflow (write) in parse at a.c:12", which also serves in a file of known
/// bugs.
[[nodiscard]] std::string bug_line(const Bug& bug);

/// The absolute path of a file to be written at the end. Throws a UserError now if that is bound to fail.
[[nodiscard]] std::filesystem::path output_file(const OptionValue& value);

/// For a command whose options may stand on both sides of a folder. That is taken only if `folder` is still
/// empty after the options before it, and the operands are what follows.
[[nodiscard]] ParsedArguments parse_around_folder(const CommandTable& table,
                                                  std::span<const std::string> arguments,
                                                  std::filesystem::path& folder);

}  // namespace beagle
