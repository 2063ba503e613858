#include "engine/execution/native/rewind_executor.h"

#include <utility>

namespace beagle {
namespace {

using Clock = std::chrono::steady_clock;

/// No counter sees what an input that cannot be rewound costs: a fresh process, a new looper, and most often
/// a program that it starts.
constexpr std::uint64_t kObstacleCost = 4 * kProcessCost;

/// Fresh runs that must side with the first, since a program that draws random numbers may repeat itself.
constexpr int kWitnesses = 4;

/// Where such a run stopped is chance.
bool was_cut_short(const RunResult& result) {
  return result.outcome == Outcome::kTimeout || result.outcome == Outcome::kOutOfMemory;
}

}  // namespace

std::string fallback_notice(const Target& target, ExecMode mode, const std::string& reason) {
  return "Running " + target.quoted_name() + " in " + std::string{name_of(mode)} +
         " mode, which is slower, because " + reason + ".";
}

RewindExecutor::RewindExecutor(std::unique_ptr<Target> started)
    : FreshExecutor{std::move(started), ExecMode::kRewind}, looper_{target()} {}

std::chrono::nanoseconds RewindExecutor::start_up_allowance() const { return looper_.start_up_allowance(); }

void RewindExecutor::run(Batch& batch, Detail detail, std::chrono::milliseconds timeout) {
  batch.clear_results();
  if (batch.empty()) return;
  target().channel().load(batch);
  const bool audit = mode() == ExecMode::kRewind && judge_.audit_due();
  if (run_up_to(batch.size() - (audit ? 1 : 0), batch, detail, timeout) && audit) {
    static_cast<void>(audit_next(batch, detail, timeout));
  }
}

bool RewindExecutor::run_up_to(std::size_t end, Batch& batch, Detail detail,
                               std::chrono::milliseconds timeout) {
  while (batch.results().size() < end) {
    const bool rewinding = mode() == ExecMode::kRewind;
    if (!(rewinding ? advance(end, batch, detail, timeout) : run_next_fresh(batch, detail, timeout)))
      return false;
    heed_judge();
  }
  return true;
}

bool RewindExecutor::advance(std::size_t end, Batch& batch, Detail detail,
                             std::chrono::milliseconds timeout) {
  Channel& channel = target().channel();
  const auto first = static_cast<std::uint32_t>(batch.results().size());
  const bool starting = !looper_.alive();
  const Looper::Progress progress =
      looper_.run({task_for(detail), first, static_cast<std::uint32_t>(end), 0, 0}, timeout);
  channel.collect(batch, progress.finished);
  judge_.rewound(batch.results().size() - first);
  read_rewind_report();
  const bool all_collected = batch.results().size() == progress.finished;
  if (starting && progress.stop != Looper::Stop::kInterrupted) judge_.looper_started(looper_.warmed_up());

  if (progress.stop != Looper::Stop::kPaused) {
    const RunResult unfinished = channel.harvest(Outcome::kTimeout);
    if (progress.stop == Looper::Stop::kInterrupted) return false;
    if (progress.stop == Looper::Stop::kTimedOut && all_collected && looper_.warmed_up()) {
      if (!takes_turns()) {
        batch.add_result(unfinished);
        return true;
      }
      // A thread may have spun, waiting for one that never got its turn.
      if (!run_next_fresh(batch, detail, timeout)) return false;
      if (!was_cut_short(batch.results().back())) judge_.starved();
      return true;
    }
  } else if (all_collected) {
    return true;
  }
  // Crashes are survived, so even a looper's death says nothing about the input.
  const std::optional<SystemCall> obstacle = channel.take_obstacle();
  judge_.gave_up(obstacle);
  if (!run_next_fresh(batch, detail, timeout)) return false;
  if (obstacle) batch.results_to_change().back().cost += kObstacleCost;
  return true;
}

bool RewindExecutor::audit_next(Batch& batch, Detail detail, std::chrono::milliseconds timeout) {
  const ByteView input = batch.input(batch.results().size());
  const bool was_warm = looper_.alive();
  // The looper's processor time against a fresh process's wall time, so that a busy machine cannot end
  // rewinding.
  const std::chrono::nanoseconds used_before = was_warm ? looper_.time_used() : std::chrono::nanoseconds{};
  if (!rewind_alone(audited_, input, timeout)) return false;
  const bool timed = was_warm && looper_.alive();
  const std::chrono::nanoseconds used = timed ? looper_.time_used() - used_before : used_before;
  const Clock::time_point start = Clock::now();
  std::optional<RunResult> result = audited_.results().front();
  if (!was_cut_short(*result)) {
    const RunResult rewound = *result;
    result = confirm(input, rewound, timeout);
    if (!result) return false;
    if (timed) judge_.timed(used, Clock::now() - start);
    // Only a crash that rewinding missed is worth more than what an unaudited run would have given.
    if (result->outcome != Outcome::kCrash) result = rewound;
  }
  judge_.audited();
  batch.add_result(as_much_as(detail, *result));
  heed_judge();
  return true;
}

std::optional<RunResult> RewindExecutor::confirm(ByteView input, const RunResult& observed,
                                                 std::chrono::milliseconds timeout) {
  std::optional<RunResult> fresh = run_fresh(input, timeout);
  if (!fresh || mode() != ExecMode::kRewind || observed.trace.empty() || was_cut_short(observed) ||
      was_cut_short(*fresh)) {
    return fresh;
  }
  if (takes_turns() ? fresh->outcome == observed.outcome : wavering_.agree(*fresh, observed)) {
    judge_.compared(true);
    return fresh;
  }
  fresh->keep_in(confirmed_trace_);
  cross_examine(input, timeout);
  return fresh;
}

// A program that leaves files behind, such as its output, finds them there the second time. So each side runs
// the input after a run of the same input, and only a difference between those counts.
void RewindExecutor::cross_examine(ByteView input, std::chrono::milliseconds timeout) {
  std::optional<RunResult> second = run_fresh(input, timeout);
  if (!second) return;
  second->keep_in(examined_trace_);
  if (!rewind_alone(repeated_, input, timeout)) return;
  const RunResult& rewound = repeated_.results().front();
  bool to_blame = !wavering_.agree(rewound, *second) && !was_cut_short(rewound);
  for (int witness = 0; to_blame && witness < kWitnesses; ++witness) {
    const std::optional<RunResult> next = run_fresh(input, timeout);
    to_blame = next && wavering_.agree(*next, *second);
    if (next && !to_blame && !was_cut_short(*next)) wavering_.learn(next->trace, second->trace);
  }
  // Its snapshot may be out of date, or it may carry something over from earlier runs.
  if (to_blame) looper_.retire();
  judge_.compared(!to_blame);
  heed_judge();
}

bool RewindExecutor::rewind_alone(Batch& batch, ByteView input, std::chrono::milliseconds timeout) {
  batch.clear();
  batch.add(input);
  target().channel().load(batch);
  return run_up_to(1, batch, Detail::kTrace, timeout);
}

void RewindExecutor::read_rewind_report() {
  const wire::RewindReport report = target().channel().take_rewind_report();
  judge_.trapped(report.trapped_calls, {report.last_trapped});
  if (!looper_.warmed_up() || std::exchange(knows_runtime_, true) || report.is_filled != 0) return;
  target().hooks().notice(target().quoted_name() +
                          " was linked by an earlier afl-cc. It loses most of its speed on glibc 2.41 and "
                          "later, and can miss a use of unmapped memory. Relink it with this one.");
}

void RewindExecutor::heed_judge() {
  if (mode() != ExecMode::kRewind) return;
  const std::optional<std::string> objection = judge_.objection();
  if (!objection) {
    if (const std::optional<std::string> complaint = has_complained_ ? std::nullopt : judge_.complaint()) {
      has_complained_ = true;
      target().hooks().notice("Rewinding " + target().quoted_name() + " is slow, because " + *complaint +
                              ".");
    }
    return;
  }
  looper_.retire();
  set_mode(ExecMode::kFork);
  target().hooks().notice(fallback_notice(target(), ExecMode::kFork, *objection));
}

}  // namespace beagle
