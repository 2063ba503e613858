#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <optional>
#include <set>
#include <string>

#include "engine/triage/bug_list.h"
#include "engine/triage/examiner.h"

namespace beagle {

/// An input that may show a bug.
struct Suspect {
  /// What is known of it already.
  enum class Record {
    kNone,
    /// It has just crashed the fuzzer's own process, so it is a bug even if no replay shows one.
    kCrashed,
    /// It ran past the hang limit, so a short look tells where it is stuck.
    kHung,
    /// It ran out of memory, which most often shows within the hang limit.
    kSwollen,
  };

  std::filesystem::path path;
  Record record = Record::kNone;
  /// What to run, if that is not what the file holds.
  std::optional<Bytes> bytes{};
};

struct TriageOptions {
  TargetOptions target;
  /// Another build of the target, which is tried first, with the same arguments.
  std::optional<std::string> sanitised_program{};
  std::chrono::milliseconds hang_limit{1000};
  bool detect_leaks = false;
  /// Saying no puts off the step in hand. It must then keep saying no until that step has returned.
  std::function<bool()> keep_going = [] { return true; };
  /// A bug is new, has come back or is gone.
  std::function<void(const Bug&)> on_change = [](const Bug&) {};
};

/// Turns inputs into a folder's list of bugs, in steps that the caller fits into its time. Every bug that
/// is listed already is first tried again, since the program may have been rebuilt.
class Triager {
 public:
  Triager(const std::filesystem::path& folder, TriageOptions options);

  void add(Suspect suspect);
  /// The same, unless a bug lists the file, or it has been added before.
  void add_if_new(Suspect suspect);

  [[nodiscard]] std::size_t left_to_group() const {
    return to_recheck_.size() + suspects_.size() + hangs_.size();
  }
  /// Only hangs are left, which are slow to look at.
  [[nodiscard]] bool crashes_grouped() const { return to_recheck_.empty() && suspects_.empty(); }
  /// Finds the bug of one input. Needs left_to_group().
  void group_next();

  /// Finds the bug of a crash that has no file, at once. Gives its id, or nothing if the crash does not
  /// repeat.
  std::optional<std::string> group_unsaved(const Bytes& input);

  [[nodiscard]] std::size_t left_to_refine() const { return to_refine_.size(); }
  /// Minimises one bug's input and measures its reliability, in about `budget`. Needs left_to_refine().
  void refine_next(std::chrono::nanoseconds budget);

  /// Brings bugs.json up to date.
  void save();
  [[nodiscard]] const BugList& list() const { return list_; }
  /// Inputs that showed nothing.
  [[nodiscard]] std::size_t harmless() const { return harmless_; }

 private:
  struct Sighting {
    Fault fault;
    bool sanitised_build = false;
  };

  [[nodiscard]] Examiner& examiner(bool sanitised_build);
  [[nodiscard]] std::optional<Sighting> look(ByteView input, std::chrono::milliseconds limit, int tries);
  [[nodiscard]] std::optional<Sighting> look(ByteView input, Suspect::Record record);
  [[nodiscard]] std::chrono::milliseconds limit_for(const Fault& fault) const;
  [[nodiscard]] std::string name_of(const std::filesystem::path& path) const;
  [[nodiscard]] Bug* find(const Fault& fault);
  bool recheck(Bug& bug);
  bool group(const Suspect& suspect);
  /// `name` is empty for an input that has no file.
  const Bug& note(Sighting sighting, Bytes input, const std::string& name);
  void adopt(Bug& bug, Sighting sighting);
  void shrink(Bug& bug, std::chrono::steady_clock::time_point deadline);

  TriageOptions options_;
  BugList list_;
  /// Made when first needed.
  std::optional<Examiner> own_examiner_;
  std::optional<Examiner> sanitised_examiner_;
  /// Places in the list.
  std::deque<std::size_t> to_recheck_;
  std::set<std::size_t> to_refine_;
  std::deque<Suspect> suspects_;
  std::deque<Suspect> hangs_;
  /// Files by name: all that were ever added, and those still in the queues.
  std::set<std::string> added_;
  std::set<std::string> waiting_;
  std::size_t harmless_ = 0;
};

}  // namespace beagle
