#include "engine/evaluation/evaluator.h"

#include <algorithm>
#include <utility>

namespace beagle {
namespace {

using namespace std::chrono_literals;

constexpr auto kPieceTime = 200ms;
/// How long confirmations may delay a stop.
constexpr auto kGrace = 500ms;
/// Long enough to confirm a hang.
constexpr auto kOvertime = 1500ms;
/// For seeds, until their own speed gives a better value; and the most that it can give.
constexpr auto kFirstTimeout = 1000ms;

}  // namespace

Evaluator::Evaluator(const EvaluatorOptions& options, ExecutorHooks hooks, std::uint32_t seed,
                     ExecutorFactory start_target)
    : options_{options},
      hooks_{std::move(hooks)},
      start_target_{std::move(start_target)},
      mutators_{options.libraries, seed},
      objective_{options.crash_exploration},
      timeout_{options.timeout.value_or(options.awaits_hangs ? options.hang_timeout : kFirstTimeout)},
      executor_{start_target_(options.target, seen_,
                              {.keep_going = [this] { return keep_going(); },
                               .notice = hooks_.notice,
                               .pause_due = [this] { return Clock::now() >= piece_ends_; }})} {}

void Evaluator::advance(Batch& batch, Detail detail, std::string_view operation) {
  run_piece(batch, detail, operation, mutators_.post_processes() || !head_.empty());
}

ByteView Evaluator::as_run(ByteView input) {
  const ByteView own = head_of(input);
  const ByteView head = own.empty() ? head_ : own;
  const ByteView bytes = mutators_.post_process(input.subspan(own.size()));
  if (head.empty() || (bytes.empty() && input.size() > own.size())) return bytes;
  const ByteView kept = bytes.first(std::min(bytes.size(), wire::kMaxInputSize - head.size()));
  joined_.assign(head.begin(), head.end());
  joined_.insert(joined_.end(), kept.begin(), kept.end());
  return joined_;
}

void Evaluator::run(Batch& batch, Detail detail, std::string_view operation) {
  for (batch.clear_results(); batch.results().size() < batch.size() && !interrupted();)
    advance(batch, detail, operation);
}

void Evaluator::replay(Batch& batch, Detail detail) {
  for (batch.clear_results(); batch.results().size() < batch.size() && !interrupted();)
    run_piece(batch, detail, kCalibrate, false);
}

void Evaluator::run_piece(Batch& batch, Detail detail, std::string_view operation, bool post_process) {
  std::size_t next = batch.results().size();
  const std::size_t end = std::min(batch.size(), next + runs_per_piece_);
  sources_.clear();
  if (next == 0 && end == batch.size() && !post_process) return execute(batch, detail, operation);

  for (piece_.clear(); next < end && !piece_.full(); ++next) {
    const ByteView bytes = post_process ? as_run(batch.input(next)) : batch.input(next);
    if (bytes.empty() && !batch.input(next).empty()) continue;
    piece_.add(bytes);
    sources_.push_back(next);
  }
  execute(piece_, detail, operation);
  const auto drop_until = [&](std::size_t index) {
    for (; batch.results().size() < index; count_dropped()) batch.add_result({});
  };
  for (std::size_t i = 0; i < piece_.results().size(); ++i) {
    drop_until(sources_[i]);
    batch.add_result(piece_.results()[i]);
  }
  if (piece_.results().size() == piece_.size()) drop_until(next);
  poll();
}

void Evaluator::execute(Batch& batch, Detail detail, std::string_view operation) {
  if (batch.empty()) return;
  const Clock::time_point start = Clock::now();
  // These inputs may be far slower than the last were.
  piece_ends_ = start + patience_ * std::max(timeout_, 250ms);
  executor_->run(batch, std::max(detail, watched_detail_), timeout_ * slowdown());
  piece_ends_ = Clock::time_point::max();
  const Clock::duration time = Clock::now() - start;
  const std::span<const RunResult> results = batch.results();
  if (results.empty() && !interrupted()) patience_ *= 2;

  bool timed_out = false;
  for (const RunResult& result : results) {
    work_ += work_of(result);
    timed_out |= result.outcome == Outcome::kTimeout;
  }
  runs_per_piece_ =
      std::max<std::size_t>(static_cast<std::size_t>(kPieceTime * std::ssize(results) / (time + 1ns)), 1);
  if (!timed_out || time < timeout_) {
    ordinary_runs_ += results.size();
    ordinary_time_ += time;
  }
  count(results.size(), operation);
  if (watcher_) watcher_(batch);
  poll();
}

Evaluator& Evaluator::add_checking_build(const TargetOptions& target, std::chrono::milliseconds timeout) {
  return *checking_builds_.emplace_back(std::make_unique<Evaluator>(
      EvaluatorOptions{.target = target, .timeout = timeout, .hang_timeout = options_.hang_timeout},
      ExecutorHooks{.keep_going = [this] { return keep_going(); }, .notice = hooks_.notice}, 0,
      start_target_));
}

void Evaluator::allow_closing_time(Clock::duration time) {
  const Clock::time_point now = Clock::now();
  closing_ends_ = std::min(now + time, std::max(overtime_ends_, now + kGrace));
  for (const auto& build : checking_builds_) build->interrupted_at_.reset();
}

std::uint64_t Evaluator::runs_per_timeout() const {
  const std::chrono::duration<double> timeout = timeout_;
  return static_cast<std::uint64_t>(timeout / ordinary_time_ * static_cast<double>(ordinary_runs_));
}

std::optional<RunResult> Evaluator::confirm(ByteView bytes, const RunResult& observed) {
  confirming_ = true;
  const bool may_start = keep_going();
  const Clock::time_point start = Clock::now();
  awaiting_hang_ = options_.awaits_hangs && observed.outcome != Outcome::kOk;
  // Only a run at its usual speed tells a hang.
  const bool pauses_scoring = scoring_ && observed.outcome == Outcome::kTimeout;
  if (pauses_scoring) score(false);
  const std::optional<RunResult> result =
      may_start ? executor_->confirm(bytes, observed, hang_timeout() * slowdown()) : std::nullopt;
  if (pauses_scoring) score(true);
  confirming_ = awaiting_hang_ = false;
  if (observed.outcome == Outcome::kTimeout)
    slowest_timeout_ = std::max(slowest_timeout_, Clock::now() - start);
  if (result) count(1, kCalibrate);
  return result;
}

std::optional<RunResult> Evaluator::confirm_in_place(ByteView input, const RunResult& observed) {
  if (!options_.confirms_in_place) return std::nullopt;
  std::optional<std::uint32_t> second_path;
  for (;;) {
    repeat_.clear();
    repeat_.add(input);
    run(repeat_, Detail::kTrace);
    if (repeat_.results().empty() || repeat_.results()[0].outcome != observed.outcome) return std::nullopt;
    const RunResult& result = repeat_.results()[0];
    // If only the first run differs, it has set something up, and the executor must learn of that.
    if (result.path_hash == second_path) return std::nullopt;
    if (result.path_hash == observed.path_hash || second_path) return result;
    second_path = result.path_hash;
  }
}

std::optional<Calibration> Evaluator::calibrate(ByteView input, std::uint32_t least, std::uint32_t most,
                                                const OnFinding& on_finding) {
  std::optional<Calibration> found;
  reference_.clear();
  for (std::size_t done = 0; done < (found && found->variable ? most : least); done += copies_.size()) {
    // Large inputs take more than one batch.
    for (copies_.clear(); done + copies_.size() < (done < least ? least : most) && !copies_.full();)
      copies_.add(input);
    const Clock::time_point start = Clock::now();
    run(copies_, Detail::kTrace);
    const auto run_time = (Clock::now() - start) / copies_.size();
    for (std::size_t i = 0; i < copies_.results().size(); ++i) {
      const RunResult& result = copies_.results()[i];
      if (objective_.is_finding(result)) on_finding(result, i);
      if (!objective_.explores(result)) continue;
      if (!found) {
        reference_.add_result(result);
        found = {.result = reference_.results()[0], .run_time = run_time};
        feedback_->settle(result, result);
      } else if (result.path_hash != found->result.path_hash) {
        found->variable = true;
        compare_traces(found->result.trace, result.trace,
                       [&](std::uint32_t edge, std::uint8_t a, std::uint8_t b) {
                         if (a != b) seen_.mark_unstable(edge);
                       });
      }
    }
  }
  if (!found) return found;
  ++calibrations_;
  total_time_ += found->run_time;
  slowest_ = std::max(slowest_, found->run_time);
  return found;
}

void Evaluator::settle_timeout() {
  if (options_.timeout) return;
  const std::chrono::nanoseconds mean = total_time_ / std::max(calibrations_, 1U);
  // A queue's slowest entry is always close to the timeout, which would grow with every resume.
  timeout_ =
      std::max(earlier_timeout_.value_or(0ms), automatic_timeout(mean, earlier_timeout_ ? 0ns : slowest_));
  // Seeds may then be slower than AFL's rule allows for.
  if (options_.awaits_hangs && slowest_ > kFirstTimeout / 2)
    timeout_ = std::min(std::chrono::ceil<std::chrono::milliseconds>(2 * slowest_), options_.hang_timeout);
}

std::chrono::milliseconds automatic_timeout(std::chrono::nanoseconds mean, std::chrono::nanoseconds slowest) {
  const int factor = mean > 50ms ? 2 : mean > 10ms ? 3 : 5;
  return std::min(kFirstTimeout, (std::max(factor * mean, slowest) / 20ms + 1) * 20ms);
}

std::span<const Comparison> Evaluator::comparisons(ByteView input, std::string_view operation) {
  const ByteView bytes = as_run(input);
  if (bytes.empty() || executor_->inspector() == nullptr || (runs_left() == 0 && !confirming_)) return {};
  const std::span<const Comparison> logged = executor_->inspector()->comparisons(bytes, hang_timeout());
  // A program that cannot log has not been run.
  if (!logged.empty()) count(1, operation);
  poll();
  return logged;
}

std::span<const Comparison> Evaluator::comparisons_of_find(ByteView input, std::string_view operation) {
  confirming_ = true;
  const std::span<const Comparison> logged =
      keep_going() ? comparisons(input, operation) : std::span<const Comparison>{};
  confirming_ = false;
  return logged;
}

bool Evaluator::score(bool on) {
  const bool able = executor_->inspector() != nullptr && executor_->inspector()->score(on);
  scoring_ = on && able;
  return able;
}

std::vector<Bytes> Evaluator::crash_sequence(std::size_t index) {
  if (executor_->harness() == nullptr) return {};
  const auto source = std::ranges::find(sources_, index);
  if (source != sources_.end()) {
    index = static_cast<std::size_t>(source - sources_.begin());
  } else if (!sources_.empty()) {
    return {};
  }
  confirming_ = true;
  std::vector<Bytes> sequence = executor_->harness()->crash_sequence(index, hang_timeout());
  confirming_ = false;
  return sequence;
}

std::optional<RawCounts> Evaluator::raw_counts(ByteView input) {
  const ByteView bytes = as_run(input);
  return bytes.empty() && !input.empty() ? RawCounts{} : raw_counts_as_run(bytes);
}

void Evaluator::constrain(Batch& batch) const {
  if (options_.only_ascii) batch.keep_to_ascii();
  batch.limit_lengths(options_.min_length > 1 ? options_.min_length : 0, options_.max_length);
}

void Evaluator::limit(std::optional<std::chrono::seconds> time, std::optional<std::uint64_t> runs,
                      bool punctual) {
  if (time) time_limit_ = start_ + *time;
  if (time && punctual) overtime_ends_ = time_limit_ + kOvertime;
  max_attempts_ = runs.value_or(UINT64_MAX);
  poll();
}

void Evaluator::poll() {
  const Clock::time_point now = Clock::now();
  if (!interrupted_at_ && (now >= time_limit_ || !hooks_.keep_going())) {
    interrupted_at_ = now;
    stop(now >= time_limit_ ? StopReason::kTimeLimit : StopReason::kRequested);
  }
  if (runs_left() == 0) stop(StopReason::kRunLimit);
}

bool Evaluator::keep_going() {
  poll();
  const Clock::time_point now = Clock::now();
  if (awaiting_hang_) return hooks_.keep_going();
  if (closing_ends_) return now < *closing_ends_ && hooks_.keep_going();
  return !interrupted_at_ || (confirming_ && now < *interrupted_at_ + kGrace);
}

Yield& Evaluator::yield_of(std::string_view operation) {
  const auto found = std::ranges::find(yields_, operation, &Yield::name);
  return found != yields_.end() ? *found : yields_.emplace_back(Yield{std::string{operation}, {}});
}

void Evaluator::count(std::uint64_t runs, std::string_view operation) {
  const bool mutants = operation != kCalibrate && operation != kSync;
  if (mutants) mutant_runs_ += runs;
  if (mutants || !options_.limits_only_mutants) attempts_ += runs;
  runs_ += runs;
  yield_of(operation).runs += runs;
}

void Evaluator::resume(const Status& earlier) {
  runs_ = earlier.runs;
  for (const Yield& saved : earlier.yields) {
    yield_of(saved.name).runs = saved.runs;
    yield_of(saved.name).finds = saved.finds;
  }
  if (earlier.timeout > 0ms) earlier_timeout_ = earlier.timeout;
  if (!options_.timeout) timeout_ = std::max(timeout_, earlier.timeout);
}

void Evaluator::describe(Status& status) const {
  const RewindLosses losses = executor_->rewind_losses();
  status.abandoned_runs = losses.abandoned_runs;
  status.trapped_calls = losses.trapped_calls;
  status.exec_mode = executor_->mode();
  status.timeout = timeout_;
  status.runs = runs_;
  status.mutant_runs = mutant_runs_;
  status.slowest_run = std::chrono::duration_cast<std::chrono::milliseconds>(slowest_timeout_);
  status.yields = yields_;
  status.edges_total = edge_count();
  status.edges_found = seen_.edges_seen();
  status.edges_unstable = seen_.edges_unstable();
}

}  // namespace beagle
