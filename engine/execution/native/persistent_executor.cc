#include "engine/execution/native/persistent_executor.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

namespace beagle {

using namespace std::chrono_literals;

namespace {

/// A trial runs its input at least twice, and most inputs that are slow once are always slow.
constexpr std::uint64_t kMostSlowTrials = 8;

}  // namespace

PersistentExecutor::PersistentExecutor(std::unique_ptr<Target> started)
    : FreshExecutor{std::move(started), ExecMode::kPersistent}, looper_{target()} {}

std::chrono::nanoseconds PersistentExecutor::start_up_allowance() const {
  return looper_.start_up_allowance() + 2 * warm_up_.time();
}

void PersistentExecutor::prepare_looper(const Batch& batch) {
  if (looper_.alive() || warm_up_.is_inherited()) return;
  warm_up_.prepare_looper();
  target().channel().load(batch);
}

void PersistentExecutor::make_room_in_history() {
  crashes_.clear();
  if (history_.full()) looper_.retire();
  if (!looper_.alive()) history_.clear();
}

void PersistentExecutor::lend_room(Batch& batch) {
  make_room_in_history();
  history_.lend_room(batch);
}

void PersistentExecutor::run(Batch& batch, Detail detail, std::chrono::milliseconds timeout) {
  run_as(task_for(detail), batch, detail, timeout);
}

void PersistentExecutor::run_as(wire::Task task, Batch& batch, Detail detail,
                                std::chrono::milliseconds timeout) {
  batch.clear_results();
  crashes_.clear();
  if (batch.empty()) return;
  if (warm_up_.wants_first_trial()) warm_up_.try_out(batch.input(0), timeout);
  make_room_in_history();
  batch_start_ = history_.size();
  history_.append(batch);
  target().channel().load(batch);
  while (batch.results().size() < batch.size() && advance(task, batch, detail, timeout)) {
  }
}

bool PersistentExecutor::advance(wire::Task task, Batch& batch, Detail detail,
                                 std::chrono::milliseconds timeout) {
  Channel& channel = target().channel();
  const auto first = static_cast<std::uint32_t>(batch.results().size());
  if (!looper_.alive()) looper_start_ = batch_start_ + first;
  prepare_looper(batch);
  const Looper::Progress progress =
      looper_.run({task, first, static_cast<std::uint32_t>(batch.size()), 0, 0}, timeout);
  channel.collect(batch, progress.finished);
  if (progress.stop == Looper::Stop::kInterrupted) {
    channel.harvest();
    return false;
  }
  if (batch.results().size() < progress.finished) {  // It has scribbled over its report.
    looper_.retire();
    channel.harvest();
    return run_next_fresh(batch, detail, timeout);
  }
  if (progress.finished > first) idle_loopers_ = 0;
  if (progress.stop == Looper::Stop::kPaused) return true;
  if (progress.ending.kind == Reply::Kind::kServerGone) {
    channel.harvest();
    note_idle_looper();
    return run_next_fresh(batch, detail, timeout);
  }
  const RunResult result = target().result_of(progress.ending);
  if (result.outcome == Outcome::kCrash) crashes_.push_back({progress.finished, looper_start_});
  batch.add_result(as_much_as(detail, result));
  return target().hooks().batch_goes_on();
}

void PersistentExecutor::note_idle_looper() {
  constexpr std::uint64_t kTooMany = 16;
  if (++idle_loopers_ != kTooMany) return;
  target().hooks().notice(
      "Each input of " + target().quoted_name() +
      " gets a new process, which is slower, because its loop cannot take inputs: it may have "
      "lost the right to write its input's file. __AFL_FUZZ_TESTCASE_BUF needs no file.");
}

// Only a cold process shows a fault in the harness's set-up, or at its exit. If it is slow, few finds get
// one.
bool PersistentExecutor::cold_run_due() {
  return warm_up_.time() < 20ms || target().file().sanitizers.has(Sanitizer::kLeak) ||
         std::has_single_bit(++warm_confirmations_);
}

std::optional<RunResult> PersistentExecutor::confirm(ByteView input, const RunResult& observed,
                                                     std::chrono::milliseconds timeout) {
  // What timed out may have been setting something up.
  const bool was_slow = observed.outcome == Outcome::kTimeout;
  if (!was_slow && (observed.outcome != Outcome::kOk || observed.trace.empty()))
    return run_fresh(input, timeout);
  std::optional<RunResult> cold;
  if (was_slow || cold_run_due()) {
    cold = run_fresh(input, timeout);
    if (!cold || cold->outcome != Outcome::kOk) return cold;
    if (!was_slow && warm_up_.inputs().empty() && cold->path_hash == observed.path_hash) return cold;
    if (was_slow && slow_trials_++ >= kMostSlowTrials) return cold;
    cold->keep_in(confirmed_trace_);
  }
  const std::size_t known = warm_up_.inputs().size();
  const std::span<const RunResult> runs = warm_up_.try_out(input, timeout);
  if (runs.empty()) return cold ? cold : run_fresh(input, timeout);
  const bool learnt = warm_up_.inputs().size() > known;
  return learnt && runs.front().path_hash != observed.path_hash ? runs.back() : runs.front();
}

std::span<const Comparison> PersistentExecutor::comparisons(ByteView input,
                                                            std::chrono::milliseconds timeout) {
  // A function logs only if it did from its entry, and a loop of the program's own is in one that is running.
  const bool in_place = target().has_habit(wire::kLogsInPlace) && is_libfuzzer_harness();
  // Otherwise a looper starts to log at its birth, so it must be born warm.
  if (!in_place && (warm_up_.inputs().empty() || !warm_up_.is_inherited()))
    return FreshExecutor::comparisons(input, timeout);
  spare_.clear();
  spare_.add(input);
  Channel& channel = target().channel();
  channel.clear_comparisons();
  if (in_place) {
    run_as(wire::Task::kLogComparisons, spare_, Detail::kNovelty, kLoggingSlowdown * timeout);
    return channel.comparisons();
  }
  looper_.retire();
  channel.load(spare_);
  channel.orders().log_comparisons = true;
  static_cast<void>(looper_.run({wire::Task::kTestNovelty, 0, 1, 0, 0}, kLoggingSlowdown * timeout));
  channel.orders().log_comparisons = false;
  looper_.retire();
  channel.harvest();
  return channel.comparisons();
}

bool PersistentExecutor::crashes_at_end(std::span<const std::size_t> sequence,
                                        std::chrono::milliseconds timeout) {
  looper_.retire();
  warm_up_.prepare_looper();
  while (!sequence.empty()) {
    spare_.clear();
    while (!spare_.full() && spare_.size() < sequence.size())
      spare_.add(history_.input(sequence[spare_.size()]));
    target().channel().load(spare_);
    const Looper::Progress progress =
        looper_.run({wire::Task::kTestNovelty, 0, static_cast<std::uint32_t>(spare_.size()), 0, 0}, timeout);
    sequence = sequence.subspan(progress.finished);
    if (looper_.alive()) continue;
    const bool crashed = target().result_of(progress.ending).outcome == Outcome::kCrash;
    return progress.stop == Looper::Stop::kDied && crashed && sequence.size() == 1;
  }
  looper_.retire();
  return false;
}

// Drops ever smaller stretches for as long as the crash stays, within a budget of runs.
void PersistentExecutor::shorten(Sequence& sequence, std::chrono::milliseconds timeout) {
  constexpr std::size_t kRunsPerNewProcess = 2000;
  const std::size_t budget = 16 * sequence.size() + 256 * kRunsPerNewProcess;
  std::size_t spent = 0;
  for (std::size_t stretch = sequence.size() / 2; stretch > 0; stretch /= 2) {
    for (std::size_t at = 0; at + 1 < sequence.size();) {
      spent += sequence.size() + kRunsPerNewProcess;
      if (spent > budget || !target().hooks().keep_going()) return;
      Sequence shorter = sequence;
      const auto from = shorter.begin() + static_cast<std::ptrdiff_t>(at);
      shorter.erase(from, from + static_cast<std::ptrdiff_t>(std::min(stretch, sequence.size() - 1 - at)));
      if (crashes_at_end(shorter, timeout)) {
        sequence = std::move(shorter);
      } else {
        at += stretch;
      }
    }
  }
}

std::vector<Bytes> PersistentExecutor::crash_sequence(std::size_t index, std::chrono::milliseconds timeout) {
  const auto crash = std::find_if(crashes_.begin(), crashes_.end(),
                                  [index](const Crash& each) { return each.index == index; });
  if (crash == crashes_.end()) return {};
  const std::size_t end = batch_start_ + index + 1;
  const std::size_t longest = end - crash->looper_start;
  // What matters is often recent, so try ever longer tails of the history.
  Sequence sequence;
  do {
    if (sequence.size() == longest) return {};
    sequence.resize(std::min(longest, 4 * sequence.size() + 2));
    std::iota(sequence.begin(), sequence.end(), end - sequence.size());
  } while (!crashes_at_end(sequence, timeout));
  shorten(sequence, timeout);

  std::vector<Bytes> inputs = warm_up_.inputs();
  for (const std::size_t position : sequence) {
    const ByteView input = history_.input(position);
    inputs.emplace_back(input.begin(), input.end());
  }
  return inputs;
}

void PersistentExecutor::mutate(Batch& batch, const MutationRequest& wanted) {
  if (!(wanted.partner ? has_cross_over() : has_mutator())) return;
  MutatorHealth& health = wanted.partner ? cross_over_health_ : mutator_health_;
  // libFuzzer's default limit, and room for the largest input to double.
  std::size_t limit = 4096;
  for (std::size_t index = 0; index < batch.size(); ++index)
    limit = std::max(limit, 2 * batch.input(index).size());
  wire::Request request{wanted.partner ? wire::Task::kCrossOver : wire::Task::kMutate, 0,
                        static_cast<std::uint32_t>(batch.size()), wanted.seed,
                        static_cast<std::uint32_t>(std::min<std::size_t>(limit, wanted.max_length))};
  Channel& channel = target().channel();
  if (wanted.partner) {
    channel.orders().partner.size = static_cast<std::uint32_t>(wanted.partner->size());
    std::ranges::copy(*wanted.partner, channel.orders().partner.bytes);
  }
  channel.load(batch);
  spare_.clear();
  // A batch is copies of one entry, and an entry that the mutator cannot take must not use up its credit.
  constexpr int kMostFailuresInARow = 3;
  int failures_in_a_row = 0;
  while (request.first < request.end && !spare_.full() && !health.given_up() &&
         failures_in_a_row < kMostFailuresInARow) {
    if (!looper_.alive()) looper_start_ = history_.size();
    prepare_looper(batch);
    const Looper::Progress progress = looper_.run(request, 1s, wanted.plain);
    const bool failed = progress.stop != Looper::Stop::kPaused;
    if (failed) channel.harvest();
    if (progress.stop == Looper::Stop::kInterrupted) return;
    health.succeeded(progress.finished - request.first);
    if (progress.finished > request.first) failures_in_a_row = 0;
    for (; request.first < progress.finished && !spare_.full(); ++request.first) {
      spare_.add(channel.mutant(request.first).value_or(batch.input(request.first)));
    }
    if (!failed || spare_.full()) continue;
    ++failures_in_a_row;
    if (progress.ending.kind != Reply::Kind::kServerGone)
      health.failed(batch.input(request.first), progress.ending);
    spare_.add(batch.input(request.first++));
  }
  batch.clear();
  for (std::size_t index = 0; index < spare_.size() && !batch.full(); ++index) batch.add(spare_.input(index));
}

}  // namespace beagle
