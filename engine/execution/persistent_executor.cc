#include "engine/execution/persistent_executor.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace beagle {

using namespace std::chrono_literals;

PersistentExecutor::PersistentExecutor(std::unique_ptr<Target> started)
    : FreshExecutor{std::move(started), ExecMode::kPersistent}, worker_{target()} {}

std::chrono::nanoseconds PersistentExecutor::start_up_allowance() const {
  return worker_.start_up_allowance();
}

void PersistentExecutor::run(Batch& batch, Detail detail, std::chrono::milliseconds timeout) {
  batch.clear_results();
  crashes_.clear();
  if (batch.empty()) return;
  if (history_.full()) worker_.retire();
  history_.drop_before(worker_.alive() ? worker_start_ : history_.size());
  worker_start_ = 0;
  batch_start_ = history_.size();
  history_.append(batch);
  target().channel().load(batch);
  while (batch.results().size() < batch.size() && advance(batch, detail, timeout)) {
  }
}

bool PersistentExecutor::advance(Batch& batch, Detail detail, std::chrono::milliseconds timeout) {
  Channel& channel = target().channel();
  const auto first = static_cast<std::uint32_t>(batch.results().size());
  if (!worker_.alive()) worker_start_ = batch_start_ + first;
  const Worker::Progress progress =
      worker_.run({task_for(detail), first, static_cast<std::uint32_t>(batch.size()), 0, 0}, timeout);
  channel.collect(batch, progress.finished);
  if (progress.stop == Worker::Stop::kInterrupted) {
    channel.harvest();
    return false;
  }
  if (batch.results().size() < progress.finished) {  // It has scribbled over its report.
    worker_.retire();
    channel.harvest();
    return run_next_fresh(batch, detail, timeout);
  }
  if (progress.stop == Worker::Stop::kPaused) return true;
  const RunResult result = target().result_of(progress.ending);
  if (result.outcome == Outcome::kCrash) crashes_.push_back({progress.finished, worker_start_});
  batch.add_result(as_much_as(detail, result));
  return target().hooks().keep_going();
}

bool PersistentExecutor::crashes_at_end(std::span<const std::size_t> sequence,
                                        std::chrono::milliseconds timeout) {
  worker_.retire();
  while (!sequence.empty()) {
    spare_.clear();
    while (!spare_.full() && spare_.size() < sequence.size())
      spare_.add(history_.input(sequence[spare_.size()]));
    target().channel().load(spare_);
    const Worker::Progress progress =
        worker_.run({wire::Task::kTestNovelty, 0, static_cast<std::uint32_t>(spare_.size()), 0, 0}, timeout);
    sequence = sequence.subspan(progress.finished);
    if (worker_.alive()) continue;
    const bool crashed = target().result_of(progress.ending).outcome == Outcome::kCrash;
    return progress.stop == Worker::Stop::kDied && crashed && sequence.size() == 1;
  }
  worker_.retire();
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
  const std::size_t longest = end - crash->worker_start;
  // What matters is often recent, so try ever longer tails of the history.
  Sequence sequence;
  do {
    if (sequence.size() == longest) return {};
    sequence.resize(std::min(longest, 4 * sequence.size() + 2));
    std::iota(sequence.begin(), sequence.end(), end - sequence.size());
  } while (!crashes_at_end(sequence, timeout));
  shorten(sequence, timeout);

  std::vector<Bytes> inputs;
  for (const std::size_t position : sequence) {
    const ByteView input = history_.input(position);
    inputs.emplace_back(input.begin(), input.end());
  }
  return inputs;
}

void PersistentExecutor::mutate(Batch& batch, std::uint32_t seed) {
  if (!has_mutator()) return;
  // libFuzzer's default limit, and room for the largest input to double.
  std::size_t limit = 4096;
  for (std::size_t index = 0; index < batch.size(); ++index)
    limit = std::max(limit, 2 * batch.input(index).size());
  wire::Request request{wire::Task::kMutate, 0, static_cast<std::uint32_t>(batch.size()), seed,
                        static_cast<std::uint32_t>(std::min<std::size_t>(limit, wire::kMaxInputSize))};
  Channel& channel = target().channel();
  channel.load(batch);
  spare_.clear();
  while (request.first < request.end && !spare_.full()) {
    if (!worker_.alive()) worker_start_ = history_.size();
    const Worker::Progress progress = worker_.run(request, 1s);
    const bool failed = progress.stop != Worker::Stop::kPaused;
    if (failed) channel.harvest();
    if (progress.stop == Worker::Stop::kInterrupted) return;
    for (; request.first < progress.finished && !spare_.full(); ++request.first) {
      spare_.add(channel.mutant(request.first).value_or(batch.input(request.first)));
    }
    if (failed && !spare_.full()) spare_.add(batch.input(request.first++));
  }
  batch.clear();
  for (std::size_t index = 0; index < spare_.size() && !batch.full(); ++index) batch.add(spare_.input(index));
}

}  // namespace beagle
