#pragma once

#include <chrono>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "engine/campaign.h"
#include "engine/clock.h"
#include "engine/mutation/custom_mutators.h"

namespace beagle {

/// The campaign's one way to the target. It counts every run, applies the user's post-processing, keeps the
/// heartbeat going however slow the target is, and knows when the campaign has to stop.
class Runner {
 public:
  /// Starts the target.
  Runner(const CampaignOptions& options, const ExecutorFactory& start_target, const SeenCoverage& seen,
         CustomMutators& mutators, Statistics& statistics, const CampaignClock& clock,
         CampaignObserver& observer);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;

  /// Runs with the campaign's timeout. Gives fewer results than inputs only if the campaign is stopping.
  void run(Batch& batch, Detail detail, Stage stage);
  /// The same for saved findings, which have been post-processed already.
  void replay(Batch& batch);

  /// What the target gets for `input`. Valid until the next call of anything here.
  [[nodiscard]] ByteView as_run(ByteView input);
  /// Runs bytes from as_run() in a fresh process, for as long as it takes to tell a hang. May finish after a
  /// request to stop, so that the last finding is not lost, and gives nothing if that takes too long.
  [[nodiscard]] std::optional<RunResult> confirm(ByteView bytes, const RunResult& observed);
  /// What the target compares when it runs `input`. Valid until the next call of anything here.
  [[nodiscard]] std::span<const Comparison> comparisons(ByteView input);
  /// Executor::crash_sequence() for the batch that ran last.
  [[nodiscard]] std::vector<Bytes> crash_sequence(std::size_t index);

  /// Makes -V and -E count; until then only a request stops the campaign. `heartbeat` is called about five
  /// times a second from now on, also in the middle of a batch.
  void begin_fuzzing(std::function<void()> heartbeat);
  /// Looks at the clock and the user's requests. run() does this itself.
  void poll();
  void stop(StopReason reason);
  /// Once stopped: lets confirmations go on for `time`, unless the user asks for a stop.
  void allow_closing_time(CampaignClock::Duration time);
  [[nodiscard]] std::optional<StopReason> stop_reason() const { return stop_reason_; }
  [[nodiscard]] bool stopping() const { return stop_reason_.has_value(); }
  /// The stop cannot wait for the rest of a batch.
  [[nodiscard]] bool interrupted() const { return interrupted_at_.has_value(); }
  /// How many runs, at least 1, fit between two heartbeats at the pace of the last batch.
  [[nodiscard]] std::size_t runs_per_heartbeat() const { return runs_per_heartbeat_; }
  /// How many ordinary runs fit in the time that one timeout takes.
  [[nodiscard]] std::uint64_t runs_per_timeout() const;
  /// Lets an input that was never run count towards -E, so that the limit always ends a campaign.
  void count_dropped() { ++attempts_; }
  /// The work of all batches since this start.
  [[nodiscard]] std::uint64_t work() const { return work_; }
  /// Until -E.
  [[nodiscard]] std::uint64_t runs_left() const;

  [[nodiscard]] const CampaignOptions& options() const { return options_; }
  [[nodiscard]] Executor& executor() { return *executor_; }
  [[nodiscard]] std::chrono::milliseconds hang_timeout() const;

 private:
  bool keep_going();
  void rethrow_failure();
  void measure_pace(std::span<const RunResult> results, CampaignClock::Duration time);
  void count(std::uint64_t runs, Stage stage);
  void run_as_is(Batch& batch, Detail detail, Stage stage);
  void run_post_processed(Batch& batch, Detail detail, Stage stage);

  const CampaignOptions& options_;
  CustomMutators& mutators_;
  Statistics& statistics_;
  const CampaignClock& clock_;
  CampaignObserver& observer_;

  /// Runs and dropped inputs since this start.
  std::uint64_t attempts_ = 0;
  std::uint64_t work_ = 0;
  std::function<void()> heartbeat_;
  CampaignClock::Duration next_heartbeat_{};
  std::size_t runs_per_heartbeat_ = 1;
  /// Over the batches in which nothing timed out.
  std::uint64_t ordinary_runs_ = 0;
  CampaignClock::Duration ordinary_time_{1};
  std::optional<StopReason> stop_reason_;
  /// When a request or -V called for an end to whatever the target is doing.
  std::optional<CampaignClock::Duration> interrupted_at_;
  bool confirming_ = false;
  std::optional<CampaignClock::Duration> closing_ends_;
  /// Thrown by the heartbeat while the executor was in charge.
  std::exception_ptr failure_;

  /// Null without post-processing. `sources_` gives each input's place in the caller's batch.
  std::unique_ptr<Batch> processed_;
  std::vector<std::size_t> sources_;
  /// Last, because starting it already calls keep_going().
  std::unique_ptr<Executor> executor_;
};

}  // namespace beagle
