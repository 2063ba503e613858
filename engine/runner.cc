#include "engine/runner.h"

#include <algorithm>
#include <utility>

#include "engine/findings/crash_exploration.h"
#include "schedulers/work.h"

namespace beagle {
namespace {

using namespace std::chrono_literals;

constexpr auto kHeartbeatInterval = 200ms;
/// How long confirmations may delay a stop.
constexpr auto kGrace = 500ms;

}  // namespace

Runner::Runner(const CampaignOptions& options, const ExecutorFactory& start_target, const SeenCoverage& seen,
               CustomMutators& mutators, Statistics& statistics, const CampaignClock& clock,
               CampaignObserver& observer)
    : options_{options},
      mutators_{mutators},
      statistics_{statistics},
      clock_{clock},
      observer_{observer},
      processed_{mutators.post_processes() ? std::make_unique<Batch>() : nullptr},
      executor_{start_target(options.target, seen,
                             {.keep_going = [this] { return keep_going(); },
                              .notice = [this](const std::string& line) { observer_.notice(line); }})} {}

void Runner::run(Batch& batch, Detail detail, Stage stage) {
  if (processed_) {
    run_post_processed(batch, detail, stage);
  } else {
    run_as_is(batch, detail, stage);
  }
  poll();
}

void Runner::replay(Batch& batch) {
  run_as_is(batch, Detail::kNovelty, Stage::kCalibrate);
  poll();
}

void Runner::run_as_is(Batch& batch, Detail detail, Stage stage) {
  const CampaignClock::Duration start = clock_.elapsed();
  executor_->run(batch, detail, statistics_.timeout);
  if (options_.crash_exploration) std::ranges::for_each(batch.results_to_change(), show_as_exploration);
  measure_pace(batch.results(), clock_.elapsed() - start);
  count(batch.results().size(), stage);
  for (const RunResult& result : batch.results())
    work_ += work_of_run(result.cost) + (result.outcome == Outcome::kOk ? 0 : kProcessCost);
  rethrow_failure();
}

void Runner::measure_pace(std::span<const RunResult> results, CampaignClock::Duration time) {
  const auto runs = kHeartbeatInterval * std::ssize(results) / (time + 1ns);
  runs_per_heartbeat_ = std::max<std::size_t>(static_cast<std::size_t>(runs), 1);
  const auto timed_out = [](const RunResult& result) { return result.outcome == Outcome::kTimeout; };
  if (time >= statistics_.timeout && std::ranges::any_of(results, timed_out)) return;
  ordinary_runs_ += results.size();
  ordinary_time_ += time;
}

std::uint64_t Runner::runs_per_timeout() const {
  const std::chrono::duration<double> timeout = statistics_.timeout;
  return static_cast<std::uint64_t>(timeout / ordinary_time_ * static_cast<double>(ordinary_runs_));
}

void Runner::run_post_processed(Batch& batch, Detail detail, Stage stage) {
  batch.clear_results();
  const auto pass_over_dropped = [&](std::size_t end) {
    for (; batch.results().size() < end; count_dropped()) batch.add_result({});
  };
  // Inputs may grow, so one batch of them may take several.
  for (std::size_t next = 0; next < batch.size();) {
    processed_->clear();
    sources_.clear();
    for (; next < batch.size() && !processed_->full(); ++next) {
      const ByteView bytes = mutators_.post_process(batch.input(next));
      if (bytes.empty()) continue;
      processed_->add(bytes);
      sources_.push_back(next);
    }
    if (!processed_->empty()) run_as_is(*processed_, detail, stage);
    for (std::size_t i = 0; i < processed_->results().size(); ++i) {
      pass_over_dropped(sources_[i]);
      batch.add_result(processed_->results()[i]);
    }
    if (processed_->results().size() < processed_->size()) return;
  }
  pass_over_dropped(batch.size());
}

ByteView Runner::as_run(ByteView input) { return processed_ ? mutators_.post_process(input) : input; }

std::optional<RunResult> Runner::confirm(ByteView bytes, const RunResult& observed) {
  poll();
  confirming_ = true;
  std::optional<RunResult> result;
  const bool exploring = options_.crash_exploration;
  if (keep_going())
    result = executor_->confirm(bytes, exploring ? as_it_ran(observed) : observed, hang_timeout());
  if (result && exploring) show_as_exploration(*result);
  confirming_ = false;
  if (result) count(1, Stage::kCalibrate);
  rethrow_failure();
  return result;
}

std::span<const Comparison> Runner::comparisons(ByteView input) {
  const ByteView bytes = as_run(input);
  if (bytes.empty()) return {};
  const std::span<const Comparison> logged = executor_->comparisons(bytes, hang_timeout());
  // An executor that cannot log runs nothing.
  if (!logged.empty()) count(1, Stage::kCompare);
  rethrow_failure();
  poll();
  return logged;
}

std::vector<Bytes> Runner::crash_sequence(std::size_t index) {
  if (processed_) {
    const auto source = std::ranges::find(sources_, index);
    if (source == sources_.end()) return {};
    index = static_cast<std::size_t>(source - sources_.begin());
  }
  confirming_ = true;
  std::vector<Bytes> sequence = executor_->crash_sequence(index, hang_timeout());
  confirming_ = false;
  rethrow_failure();
  return sequence;
}

std::chrono::milliseconds Runner::hang_timeout() const {
  return std::max(statistics_.timeout, options_.hang_timeout);
}

void Runner::begin_fuzzing(std::function<void()> heartbeat) {
  heartbeat_ = std::move(heartbeat);
  poll();
}

void Runner::poll() {
  const CampaignClock::Duration now = clock_.elapsed();
  const bool fuzzing = static_cast<bool>(heartbeat_);
  const bool out_of_time =
      fuzzing && options_.max_time && std::chrono::floor<std::chrono::seconds>(now) >= *options_.max_time;
  if (!interrupted_at_ && (out_of_time || observer_.stop_requested())) {
    interrupted_at_ = now;
    stop(out_of_time ? StopReason::kTimeLimit : StopReason::kRequested);
  }
  if (!fuzzing) return;
  if (runs_left() == 0) stop(StopReason::kRunLimit);
  if (now < next_heartbeat_) return;
  next_heartbeat_ = now + kHeartbeatInterval;
  heartbeat_();
}

void Runner::stop(StopReason reason) {
  if (!stop_reason_) stop_reason_ = reason;
}

void Runner::allow_closing_time(CampaignClock::Duration time) {
  closing_ends_ = clock_.elapsed() + time;
  heartbeat_ = nullptr;
}

std::uint64_t Runner::runs_left() const {
  return options_.max_runs ? *options_.max_runs - std::min(attempts_, *options_.max_runs) : UINT64_MAX;
}

bool Runner::keep_going() {
  if (failure_) return false;
  try {
    poll();
  } catch (...) {
    failure_ = std::current_exception();
    return false;
  }
  if (closing_ends_) return clock_.elapsed() < *closing_ends_ && !observer_.stop_requested();
  return !interrupted_at_ || (confirming_ && clock_.elapsed() < *interrupted_at_ + kGrace);
}

void Runner::rethrow_failure() {
  if (failure_) std::rethrow_exception(failure_);
}

void Runner::count(std::uint64_t runs, Stage stage) {
  attempts_ += runs;
  statistics_.runs += runs;
  statistics_.runs_since_crash += runs;
  statistics_.stages[static_cast<std::size_t>(stage)].runs += runs;
}

}  // namespace beagle
