#pragma once

#include <functional>
#include <set>
#include <string>

#include "engine/checking/fault_sites.h"
#include "engine/checking/shortlist.h"
#include "engine/corpus/corpus.h"
#include "engine/evaluation/evaluator.h"
#include "engine/findings/finding_history.h"

namespace beagle {

/// One checking build at work in a campaign: what it has yet to run, and which of its faults are new.
class BuildAtWork {
 public:
  /// Gets each input that shows a new fault.
  using Keep = std::function<void(ByteView)>;

  /// Starts `target`, or throws a UserError. `main` is the campaign's, and must outlive it.
  BuildAtWork(std::string name, Sanitizers sanitizers, const TargetOptions& target, Evaluator& main,
              Shortlist shortlist);

  /// Runs an input that was kept earlier, so that its faults are not new. Gives whether they were.
  [[nodiscard]] bool recall(ByteView input);
  [[nodiscard]] Shortlist& shortlist() { return shortlist_; }
  [[nodiscard]] bool has_urgent_runs() const { return shortlist_.has_urgent(); }
  /// Runs for some milliseconds: what is urgent, entries of the queue until it has had all, and then the
  /// shortlist. Gives the number of runs that ended in time.
  std::size_t take_turn(Corpus& corpus, const Keep& keep);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Sanitizers sanitizers() const { return sanitizers_; }
  [[nodiscard]] SeedId entries_left(const Corpus& corpus) const { return corpus.size() - next_entry_; }
  [[nodiscard]] bool idle(const Corpus& corpus) const {
    return entries_left(corpus) == 0 && shortlist_.empty();
  }
  /// A sentence, once, if most of its runs are cut short, and so check little.
  [[nodiscard]] std::optional<std::string> complaint();

 private:
  [[nodiscard]] bool is_new(ByteView input, const RunResult& result);
  [[nodiscard]] bool is_new_crash(ByteView input, const RunResult& crash);

  std::string name_;
  Sanitizers sanitizers_;
  std::string program_;
  bool recovers_;
  Evaluator& main_;
  Evaluator& evaluator_;
  Shortlist shortlist_;
  Batch batch_;
  SeedId next_entry_ = 0;
  /// The entry of each input of the batch.
  std::vector<SeedId> entries_;

  FaultSites sites_;
  /// How often a fresh process has failed to show the sites of a run, by their hash.
  std::map<std::uint32_t, int> doubts_;
  /// Crashes are told apart by their top frames, or failing that by AFL's rule.
  std::set<std::uint64_t> crash_stacks_;
  FindingHistory crash_paths_;
  std::uint64_t crashes_since_new_ = 0;
  std::uint64_t runs_ = 0, crashes_ = 0, timeouts_ = 0;
  bool has_complained_ = false;
};

}  // namespace beagle
