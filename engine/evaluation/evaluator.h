#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/evaluation/options.h"
#include "engine/execution/heads.h"
#include "engine/feedback/feedback.h"
#include "engine/mutation/custom_mutators.h"
#include "engine/status.h"
#include "schedulers/work.h"

namespace beagle {

enum class StopReason { kRequested, kTimeLimit, kRunLimit, kFirstCrash };

/// Has the signature of make_executor(); tests pass a fake target.
using ExecutorFactory =
    std::function<std::unique_ptr<Executor>(const TargetOptions&, const SeenCoverage&, ExecutorHooks)>;

/// The operation of the runs that load, confirm and calibrate.
inline constexpr std::string_view kCalibrate = "calibrate";
/// That of the runs that import other fuzzers' inputs.
inline constexpr std::string_view kSync = "sync";

/// See Inspector::score().
inline constexpr int kScoringSlowdown = 4;

/// What repeated runs of one input showed.
struct Calibration {
  /// The first run that the objective explores, with its trace, which is valid until the next calibration.
  RunResult result;
  /// Its coverage differs from run to run.
  bool variable = false;
  std::chrono::nanoseconds run_time{};
};

/// A run that does not end well takes its process with it.
[[nodiscard]] inline std::uint64_t work_of(const RunResult& result) {
  return work_of_run(result.cost) + (result.outcome == Outcome::kOk ? 0 : kProcessCost);
}

/// AFL's, from the mean and the longest run time of the seeds.
[[nodiscard]] std::chrono::milliseconds automatic_timeout(std::chrono::nanoseconds mean,
                                                          std::chrono::nanoseconds slowest);

/// The only way to a target. It applies the user's post-processing and limits, counts every run under the
/// name of its operation, and knows when it is time to stop. It calls nothing but its hooks, which only read
/// a flag or print a line, and its watcher.
class Evaluator {
 public:
  using Clock = std::chrono::steady_clock;
  /// Hears of a finding at an index of the batch that ran last.
  using OnFinding = std::function<void(const RunResult&, std::size_t)>;

  /// Starts the target. Once `hooks.keep_going` says no, the user has asked for a stop. `seed` is for the
  /// custom mutators.
  Evaluator(const EvaluatorOptions& options, ExecutorHooks hooks, std::uint32_t seed = 0,
            ExecutorFactory start_target = make_executor);
  Evaluator(const Evaluator&) = delete;
  Evaluator& operator=(const Evaluator&) = delete;

  /// Runs the next inputs of `batch` that have no result, about as many as take a fifth of a second, so that
  /// the caller can see to other things however slow the target is. The pieces give the results that the
  /// whole would. An input that post-processing drops gets an empty one.
  void advance(Batch& batch, Detail detail, std::string_view operation = kCalibrate);
  /// Runs all of them, unless interrupted().
  void run(Batch& batch, Detail detail, std::string_view operation = kCalibrate);
  /// The same for saved findings, which have been post-processed already.
  void replay(Batch& batch, Detail detail);

  /// From now on every input that has no head of its own gets this one, which may be empty and must last.
  /// Gives the one before.
  ByteView use_head(ByteView head) { return std::exchange(head_, head); }
  /// `input` with the head that it runs with.
  [[nodiscard]] Bytes as_test(ByteView input) const {
    return test_of(head_of(input).empty() ? head_ : ByteView{}, input);
  }
  [[nodiscard]] bool fuzzes_options() const { return options_.target.fuzz_options; }
  void skip_unseen_output(bool on) { executor_->skip_unseen_output(on); }
  [[nodiscard]] bool changes_files() const { return executor_->changes_files(); }

  /// What the target gets for `input`, head and all. Valid until the next call of anything here.
  [[nodiscard]] ByteView as_run(ByteView input);
  /// Runs bytes from as_run() in a fresh process, for as long as it takes to tell a hang. May finish after a
  /// request to stop, so that the last finding is not lost, and gives nothing if that takes too long.
  [[nodiscard]] std::optional<RunResult> confirm(ByteView bytes, const RunResult& observed);
  /// Stands in for confirm() where the options allow and it can. The trace is valid until the next call.
  [[nodiscard]] std::optional<RunResult> confirm_in_place(ByteView input, const RunResult& observed);
  /// Runs `input` `least` times, or `most` if it varies. Its coverage then counts as seen, and the edges that
  /// vary as unstable. Gives nothing if the objective explores none of the runs.
  std::optional<Calibration> calibrate(ByteView input, std::uint32_t least, std::uint32_t most,
                                       const OnFinding& on_finding);

  // These are as in Executor and its abilities, and give nothing if it lacks one.
  [[nodiscard]] std::span<const Comparison> comparisons(ByteView input, std::string_view operation);
  /// The same for an input that may have to be saved: like confirm(), it goes on past a limit.
  [[nodiscard]] std::span<const Comparison> comparisons_of_find(ByteView input, std::string_view operation);
  [[nodiscard]] std::vector<Bytes> crash_sequence(std::size_t index);
  [[nodiscard]] std::vector<StackFrame> crash_stack(ByteView bytes) {
    return executor_->inspector() != nullptr ? executor_->inspector()->crash_stack(bytes, timeout_)
                                             : std::vector<StackFrame>{};
  }
  [[nodiscard]] std::optional<RawCounts> raw_counts(ByteView input);
  [[nodiscard]] std::optional<RawCounts> raw_counts_as_run(ByteView bytes) {
    return executor_->raw_counts(bytes, timeout_);
  }
  [[nodiscard]] std::vector<Bytes> program_tokens(TokenUse use) const {
    return executor_->program_tokens(use);
  }
  void force(std::span<const std::uint32_t> sites) {
    if (executor_->inspector() != nullptr) executor_->inspector()->force(sites);
  }
  /// Meanwhile the timeout is kScoringSlowdown times as long.
  bool score(bool on);
  [[nodiscard]] bool harness_mutates() const {
    return executor_->harness() != nullptr && executor_->harness()->has_mutator();
  }
  [[nodiscard]] bool harness_crosses_over() const {
    return executor_->harness() != nullptr && executor_->harness()->has_cross_over();
  }
  /// See Harness::lend_room().
  void lend_room(Batch& batch) {
    if (Harness* const harness = executor_->harness()) harness->lend_room(batch);
  }
  void mutate_in_harness(Batch& batch, MutationRequest request) {
    request.max_length = options_.max_length;
    executor_->harness()->mutate(batch, request);
  }
  [[nodiscard]] bool takes_empty_input() const {
    return executor_->is_libfuzzer_harness() && options_.min_length <= 1;
  }
  [[nodiscard]] MapLayout map_layout() const {
    return executor_->inspector() != nullptr ? executor_->inspector()->map_layout() : MapLayout{};
  }
  [[nodiscard]] std::uint32_t edge_count() const { return executor_->edge_count(); }

  /// Starts another build of the program, which stops when this one does. It takes bytes from as_run(), and
  /// counts its runs apart. Lives as long as this.
  [[nodiscard]] Evaluator& add_checking_build(const TargetOptions& target, std::chrono::milliseconds timeout);
  /// From now on `watcher` sees each piece that has run, with post-processed inputs and at least `detail`.
  /// It must not call anything here.
  void watch(std::function<void(const Batch&)> watcher, Detail detail = Detail::kNovelty) {
    watcher_ = std::move(watcher);
    watched_detail_ = detail;
  }

  [[nodiscard]] SeenCoverage& seen() { return seen_; }
  [[nodiscard]] Feedback& feedback() { return *feedback_; }
  [[nodiscard]] const Objective& objective() const { return objective_; }
  [[nodiscard]] const CustomMutators& mutators() const { return mutators_; }
  /// A library or the harness brings one.
  [[nodiscard]] bool has_custom_mutator() const {
    return harness_mutates() || std::ranges::any_of(mutators_.all(), &CustomMutator::mutates);
  }

  /// Makes `batch` keep to -g and -G, and to ASCII if that is asked.
  void constrain(Batch& batch) const;
  [[nodiscard]] bool only_ascii() const { return options_.only_ascii; }
  [[nodiscard]] bool fits(std::size_t length) const {
    return length >= options_.min_length && length <= options_.max_length;
  }
  [[nodiscard]] std::chrono::milliseconds timeout() const { return timeout_; }
  [[nodiscard]] std::chrono::milliseconds hang_timeout() const {
    return std::max(timeout_, options_.hang_timeout);
  }
  /// Unless the user chose a timeout, derives one by AFL's rule from the calibrations so far.
  void settle_timeout();

  /// From now on -V and -E count, both from this object's start. Until then only a request stops it. If it is
  /// `punctual`, closing time ends soon after -V.
  void limit(std::optional<std::chrono::seconds> time, std::optional<std::uint64_t> runs,
             bool punctual = false);
  /// Looks at the clock and the user's request. Every run does this itself.
  void poll();
  void stop(StopReason reason) { stop_reason_ = stop_reason_.value_or(reason); }
  /// Once stopped: lets confirmations and checking builds go on for `time`, unless the user asks for a stop.
  void allow_closing_time(Clock::duration time);
  /// False once it is interrupted, or closing time is over.
  [[nodiscard]] bool keep_going();
  [[nodiscard]] std::optional<StopReason> stop_reason() const { return stop_reason_; }
  [[nodiscard]] bool stopping() const { return stop_reason_.has_value(); }
  /// The stop cannot wait for the rest of a batch.
  [[nodiscard]] bool interrupted() const { return interrupted_at_.has_value(); }

  /// Over the campaign's whole life.
  [[nodiscard]] std::uint64_t runs() const { return runs_; }
  /// Since this start, without those that load, confirm and import.
  [[nodiscard]] std::uint64_t mutant_runs() const { return mutant_runs_; }
  /// Until -E.
  [[nodiscard]] std::uint64_t runs_left() const { return max_attempts_ - std::min(attempts_, max_attempts_); }
  /// Lets an input that was never run count towards -E, so that the limit always ends a campaign.
  void count_dropped() { ++attempts_; }
  /// The work of all batches since this start.
  [[nodiscard]] std::uint64_t work() const { return work_; }
  /// How many runs, at least 1, the next advance() may make; and how many ordinary runs one timeout would pay
  /// for.
  [[nodiscard]] std::size_t runs_per_piece() const { return runs_per_piece_; }
  [[nodiscard]] std::uint64_t runs_per_timeout() const;
  /// Makes the operation's record if it has none.
  Yield& yield_of(std::string_view operation);

  void resume(const Status& earlier);
  void describe(Status& status) const;

 private:
  void run_piece(Batch& batch, Detail detail, std::string_view operation, bool post_process);
  void execute(Batch& batch, Detail detail, std::string_view operation);
  [[nodiscard]] int slowdown() const { return scoring_ ? kScoringSlowdown : 1; }
  void count(std::uint64_t runs, std::string_view operation);

  const EvaluatorOptions options_;
  const ExecutorHooks hooks_;
  const ExecutorFactory start_target_;
  std::function<void(const Batch&)> watcher_;
  Detail watched_detail_ = Detail::kNovelty;
  const Clock::time_point start_ = Clock::now();
  CustomMutators mutators_;
  ByteView head_;
  /// What as_run() last gave, if that has a head.
  Bytes joined_;
  SeenCoverage seen_;
  const std::unique_ptr<Feedback> feedback_ = make_feedback(seen_);
  const Objective objective_;

  std::chrono::milliseconds timeout_;
  std::optional<std::chrono::milliseconds> earlier_timeout_;
  /// Of the calibrations' run times.
  std::chrono::nanoseconds total_time_{}, slowest_{};
  std::uint32_t calibrations_ = 0;
  Clock::duration slowest_timeout_{};

  std::uint64_t runs_ = 0, mutant_runs_ = 0, work_ = 0;
  /// Runs and dropped inputs since this start.
  std::uint64_t attempts_ = 0, max_attempts_ = UINT64_MAX;
  std::vector<Yield> yields_;
  std::size_t runs_per_piece_ = 1;
  /// Over the batches in which nothing timed out.
  std::uint64_t ordinary_runs_ = 0;
  Clock::duration ordinary_time_{1};

  std::optional<StopReason> stop_reason_;
  Clock::time_point time_limit_ = Clock::time_point::max(), overtime_ends_ = time_limit_;
  /// When a request or -V called for an end to whatever the target is doing; and when closing time is over.
  std::optional<Clock::time_point> interrupted_at_, closing_ends_;
  /// When the piece under way has to make way, and in how many timeouts that is.
  Clock::time_point piece_ends_ = Clock::time_point::max();
  int patience_ = 4;
  bool confirming_ = false, awaiting_hang_ = false, scoring_ = false;

  /// Part of a batch, or its post-processed inputs. `sources_` gives each one's place in the caller's batch,
  /// and is empty if that ran as it was.
  Batch piece_, copies_;
  std::vector<std::size_t> sources_;
  Batch reference_, repeat_;
  std::vector<std::unique_ptr<Evaluator>> checking_builds_;
  /// Last, because starting it already calls keep_going().
  std::unique_ptr<Executor> executor_;
};

}  // namespace beagle
