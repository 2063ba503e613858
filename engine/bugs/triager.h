#pragma once

#include <array>
#include <chrono>
#include <deque>
#include <functional>
#include <optional>
#include <set>
#include <string>

#include "engine/bugs/bug_list.h"
#include "engine/bugs/checker.h"
#include "engine/bugs/leak_ledger.h"
#include "engine/bugs/origins.h"
#include "engine/bugs/reliability.h"
#include "engine/bugs/suspects.h"
#include "engine/evaluation/queue_reader.h"

namespace beagle {

/// Turns inputs into a folder's list of bugs, in steps that the caller fits into its time. Every bug that
/// is listed already is first tried again, since the program may have been rebuilt.
class Triager {
 public:
  /// The kinds of step, the most urgent first.
  enum class Work {
    /// Trying a listed bug again, or in a checking build that has come since.
    kRecheck,
    /// Finding the bug of an input that is not known to be slow.
    kGroup,
    /// A short look at a slow input, which tells where it is stuck.
    kGlance,
    /// Waiting for a slow input to crash or end; and the same for one that is stuck where a listed hang is.
    kWait,
    kWaitAgain,
    /// Running an entry of the queue in a checking build, for leaks.
    kLeakCheck,
  };

  /// `on_change` hears of a bug that is new, has come back or is gone.
  Triager(BugList list, const CheckerOptions& options, std::function<void(const Bug&)> on_change);
  Triager(const Triager&) = delete;
  Triager& operator=(const Triager&) = delete;

  void add(Suspect suspect);
  /// The same, unless a bug lists the file, or it has been added before.
  void add_if_new(Suspect suspect);

  [[nodiscard]] std::size_t left(Work work) const;
  /// Needs left(work).
  void step(Work work);

  /// Finds the bug of a crash that has no file, at once. Gives its id, or nothing if the crash does not
  /// repeat. Calls `keep` for one that cannot be checked.
  std::optional<std::string> group_unsaved(const Bytes& input, const std::function<void()>& keep);

  [[nodiscard]] std::size_t left_to_refine() const { return to_refine_.size(); }
  /// Minimises one bug's input and measures its reliability, in about `budget`. Needs left_to_refine().
  void refine_next(std::chrono::nanoseconds budget);

  /// Whether the usual program fails even on a queue's `entry`, which is known to be harmless.
  [[nodiscard]] bool fails_on(const std::filesystem::path& entry);
  /// Notes a queue's `entry` as not checked if the usual program does not even read it.
  void make_sure_of_input(const std::filesystem::path& entry);
  [[nodiscard]] bool has_shown_fault() const { return has_shown_fault_; }
  /// Until this is called for a campaign, its own copy of the program may be what keeps a replay from showing
  /// a fault, say by a lock or a port. Those replays are now due again.
  void campaign_stopped();
  /// The usual program's. Whatever has waited for one of them is now due.
  void builds_changed(const CheckingBuilds& builds);
  /// Whether the queue's entries can go to a checking build for that.
  [[nodiscard]] bool can_check_leaks();
  /// Comes after the last kLeakCheck.
  void settle_leaks();
  [[nodiscard]] bool has_verdict(const std::filesystem::path& file) const;
  void note_not_checked(const std::string& name, const std::string& reason);

  /// Brings bugs.json up to date.
  void save();
  [[nodiscard]] bool saved() const { return unsaved_changes_ == 0; }
  [[nodiscard]] const BugList& list() const { return list_; }
  [[nodiscard]] const Invocation& usual() const { return checker_.usual(); }
  /// Inputs that ran cleanly.
  [[nodiscard]] std::size_t harmless() const { return harmless_; }

 private:
  [[nodiscard]] std::deque<Suspect>& queue(Work work) { return queues_.at(static_cast<std::size_t>(work)); }
  /// What the target got of it.
  [[nodiscard]] Bytes read_input(const std::filesystem::path& file);
  [[nodiscard]] Invocation origin_of(const std::filesystem::path& file);
  /// The program, or a library on its stack, has changed since the bug last showed.
  [[nodiscard]] bool rebuilt(const Bug& bug);
  void recheck(std::size_t place);
  [[nodiscard]] Check look_for(const Bug& bug, std::vector<std::pair<Sighting, Bytes>>& others, Bytes& input);
  void group(const Suspect& suspect, Work work);
  void retry_postponed();
  [[nodiscard]] bool leaks_go_to_checking_build();
  void check_leaks(const Suspect& entry);
  void describe_habit();
  /// Asks AddressSanitizer about a crash that was listed before its build was ready.
  void explain(const std::string& id);
  void remove(std::size_t place);
  /// Notes each cause behind `sighting` but leaks in a checking build, and gives the place of the first.
  std::optional<std::size_t> note_causes(Sighting sighting, const Bytes& input, const std::string& name,
                                         bool ends = false);
  /// Gives the bug's place. `name` is empty for an input that has no file.
  std::size_t note(Sighting sighting, Bytes input, const std::string& name, bool ends = false);
  void adopt(std::size_t place, Sighting sighting);
  /// Writes the bug's command, after trying what that needs if there is a `budget`.
  Reliability try_command(Bug& bug, std::optional<std::chrono::nanoseconds> budget);
  void changed();

  BugList list_;
  Checker checker_;
  std::function<void(const Bug&)> on_change_;
  BugIndex index_;
  Origins origins_;
  QueueReader queue_reader_;
  bool of_campaign_;
  bool beside_campaign_ = of_campaign_;
  bool has_shown_fault_ = false;
  /// Places in the list.
  std::deque<std::size_t> to_recheck_;
  std::vector<std::size_t> to_recheck_alone_;
  std::set<std::size_t> to_refine_;
  /// The bugs before it were listed at first.
  std::size_t first_new_ = 0;
  /// Ids.
  std::deque<std::string> to_explain_;
  std::set<std::string> to_refine_alone_;
  bool has_explainer_ = false;
  LeakLedger leaks_;
  /// By Work.
  std::array<std::deque<Suspect>, 6> queues_;
  std::vector<Suspect> to_group_alone_;
  /// Files by name: those that the bugs listed at first, all that were ever added, and those without a
  /// verdict.
  std::map<std::string, std::size_t> listed_;
  std::set<std::string> added_;
  std::set<std::string> waiting_;
  /// The signatures that short looks have given.
  std::set<std::string> places_stuck_;
  std::size_t harmless_ = 0;
  std::size_t unsaved_changes_ = 0;
};

}  // namespace beagle
