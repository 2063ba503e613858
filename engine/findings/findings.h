#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/findings/finding_history.h"
#include "engine/findings/timeout_queue.h"
#include "engine/runner.h"
#include "engine/storage/archive.h"
#include "engine/storage/file_names.h"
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
  Findings(Runner& runner, Archive& archive, Statistics& statistics, const CampaignClock& clock,
           const CampaignOptions& options, const Tuning& tuning, CampaignObserver& observer);

  /// For a crash or timeout at `index` of the batch that ran last.
  bool judge(const Candidate& candidate, std::size_t index);
  /// For a crash or timeout that a fresh process has just shown. Its input is from Runner::as_run().
  bool record_confirmed(const Candidate& candidate);
  /// For each find that a fresh process has just shown, since under -C it is a crash too.
  void note_find(const Candidate& candidate);
  /// Tries the timeouts that are waiting, as far as their share of the time allows.
  bool confirm_timeouts();
  /// The same once the campaign has stopped, for a few seconds.
  void confirm_last_timeouts();

  /// Counts the files of an earlier start, and replays its crashes so that they are not saved again.
  void resume();
  /// What cannot be replayed: the coverage of the hangs and of the unconfirmed crashes.
  void save(StateWriter& out) const;
  void load(StateReader& in);

 private:
  /// One folder of findings.
  struct Kind {
    Shelf shelf;
    std::uint32_t limit;
    std::uint32_t& count;
    std::uint32_t next_id = 0;
    FindingHistory history{};
  };

  bool judge_crash(const Candidate& candidate, std::size_t index);
  bool judge_timeout(const Candidate& candidate);
  /// Nothing if it was interrupted.
  std::optional<bool> confirm_next_timeout();
  void keep_unconfirmed(const Candidate& candidate, std::size_t index);
  [[nodiscard]] bool may_confirm_timeout() const;
  [[nodiscard]] bool wanted(const Kind& kind, Trace trace) const;
  void store(Kind& kind, FindingKind label, const Candidate& candidate);
  void replay_crashes();

  Runner& runner_;
  Archive& archive_;
  Statistics& statistics_;
  const CampaignClock& clock_;
  const CampaignOptions& options_;
  const Tuning& tuning_;
  CampaignObserver& observer_;

  Kind crashes_;
  Kind hangs_;
  Kind unconfirmed_;
  /// Timeouts that have been tried or are waiting, whether or not they are hangs.
  FindingHistory timeouts_;
  TimeoutQueue waiting_;
  /// Timeouts that looked like a saved hang.
  std::uint64_t repeated_hangs_ = 0;
  CampaignClock::Duration time_on_timeouts_{};
};

}  // namespace beagle
