#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/bugs/bug.h"
#include "engine/bugs/suspects.h"

namespace beagle {

/// Counts inputs that nobody has looked at yet.
struct Unexamined {
  std::size_t crashes = 0;
  std::size_t hangs = 0;
  std::size_t timeouts = 0;
  /// Queue entries that are to be checked for leaks.
  std::size_t entries = 0;

  void count(Suspect::Record record);
  [[nodiscard]] std::size_t total() const { return crashes + hangs + timeouts + entries; }
};

/// What FOLDER/bugs.json and FOLDER/bugs/ hold. Failures are UserErrors that name the file.
struct BugList {
  /// Takes from bugs/ whatever bugs.json has lost, and says so in `notes`. Refuses a newer format.
  [[nodiscard]] static BugList load_and_mend(const std::filesystem::path& folder);
  /// The same, but refuses a bugs.json that is damaged.
  [[nodiscard]] static BugList load(const std::filesystem::path& folder);

  /// Writes bugs.json, with the worst bug first.
  void save() const;
  /// Writes the bug's own folder, from which the list can be rebuilt.
  void save(const Bug& bug) const;
  /// The same but for the input, whose time says when the bug last showed.
  void save_report(const Bug& bug) const;

  [[nodiscard]] std::filesystem::path folder_of(const Bug& bug) const { return folder / "bugs" / bug.id; }
  /// As the list names `file`: from its folder, if that holds it.
  [[nodiscard]] std::string name_of(const std::filesystem::path& file) const;
  /// Open bugs first, and among them the worst.
  [[nodiscard]] std::vector<const Bug*> by_severity() const;
  /// A sentence for each reason why inputs have no verdict, safe to print.
  [[nodiscard]] std::vector<std::string> gaps() const;
  /// Whether the bug is of a kind that fails a gate, given the sanitizers that the last campaign named.
  [[nodiscard]] bool counts(const Bug& bug) const;
  /// Whether something without a verdict may hide a bug that is not listed.
  [[nodiscard]] bool incomplete() const;

  std::filesystem::path folder;
  /// How the program was last run.
  Invocation usual{};
  Successors successors{};
  std::vector<Bug> bugs{};
  Unexamined unexamined{};
  /// How many runs have looked for leaks in the queue.
  std::uint64_t leak_checks = 0;
  /// The inputs whose replays say nothing, by cause and remedy.
  std::map<std::string, std::set<std::string>> not_checked{};
  /// The saved findings that ran cleanly. Nothing for a list of the first release, which did not keep them.
  std::optional<std::set<std::string>> harmless{};
  /// Sentences about the loading, safe to print.
  std::vector<std::string> notes{};
};

/// Finds a fault's bug without a look at all the others.
class BugIndex {
 public:
  /// Again whenever the bug's fault has changed.
  void add(const Bug& bug, std::size_t place);
  [[nodiscard]] std::optional<std::size_t> find(const std::vector<Bug>& bugs, const Fault& fault) const;
  [[nodiscard]] std::optional<std::size_t> find(const std::string& id) const;

 private:
  std::unordered_map<std::string, std::set<std::size_t>> places_;
};

}  // namespace beagle
