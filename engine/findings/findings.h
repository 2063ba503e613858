#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/evaluation/evaluator.h"
#include "engine/findings/finding_history.h"
#include "engine/findings/timeout_queue.h"
#include "engine/observer.h"
#include "engine/options.h"
#include "engine/storage/archive.h"
#include "engine/storage/file_names.h"
#include "engine/time_share.h"
#include "engine/tuning.h"

namespace beagle {

/// A run that may deserve a file.
struct Candidate {
  ByteView input;
  const RunResult& result;
  Origin origin;
  /// Its number among the campaign's runs.
  std::uint64_t run;
};

/// Decides which crashes and timeouts are new, confirms them in a fresh process and saves them. The
/// functions that return a bool say whether they saved a crash in crashes/.
class Findings {
 public:
  Findings(Evaluator& evaluator, Archive& archive, const CampaignOptions& options, const Tuning& tuning,
           CampaignObserver& observer, BugKeeper& bugs);

  /// For a crash or timeout at `index` of the batch that ran last.
  bool judge(const Candidate& candidate, std::size_t index);
  /// For any run that a fresh process has just made, and that has not been counted. Its input is from
  /// Evaluator::as_run().
  bool record_fresh(const Candidate& candidate);
  /// For a crash or timeout that is to get no file.
  void count(const RunResult& result);
  /// Tries the timeouts that are waiting, as far as their share of the time allows.
  bool confirm_timeouts();
  /// The same once the campaign has stopped, for a few seconds.
  void confirm_last_timeouts();

  /// Counts the files of an earlier start, and replays its crashes so that they are not saved again.
  void resume(const Status& earlier);
  void describe(Status& status) const;
  /// What cannot be replayed: the coverage of the hangs and of the unconfirmed crashes.
  void save(StateWriter& out) const;
  void load(StateReader& in);

 private:
  /// One folder of findings.
  struct Kind {
    Shelf shelf;
    std::uint32_t limit;
    std::uint32_t count = 0;
    /// When the last was saved.
    std::int64_t last = 0;
    std::uint32_t next_id = 0;
    FindingHistory history{};
  };

  bool record_confirmed(const Candidate& candidate);
  bool judge_crash(const Candidate& candidate, std::size_t index);
  bool judge_timeout(const Candidate& candidate);
  /// Nothing if it was interrupted.
  std::optional<bool> confirm_next_timeout();
  void keep_unconfirmed(const Candidate& candidate, std::size_t index);
  [[nodiscard]] bool may_confirm_timeout() const;
  [[nodiscard]] bool wanted(const Kind& kind, Trace trace) const;
  void store(Kind& kind, FindingKind label, const Candidate& candidate);
  void replay_crashes();

  Evaluator& evaluator_;
  Archive& archive_;
  const CampaignOptions& options_;
  const Tuning& tuning_;
  CampaignObserver& observer_;
  BugKeeper& bugs_;

  Kind crashes_, hangs_, unconfirmed_;
  std::uint64_t total_crashes_ = 0, total_timeouts_ = 0, run_of_last_crash_ = 0;
  std::uint32_t sequences_ = 0;
  /// Timeouts that have been tried or are waiting, whether or not they are hangs.
  FindingHistory timeouts_;
  TimeoutQueue waiting_;
  /// Timeouts that looked like a saved hang.
  std::uint64_t repeated_hangs_ = 0;
  TimeShare confirming_timeouts_;
};

}  // namespace beagle
