#include "engine/execution/native/fresh_executor.h"

#include <algorithm>
#include <utility>

namespace beagle {

void FreshExecutor::run(Batch& batch, Detail detail, std::chrono::milliseconds timeout) {
  batch.clear_results();
  while (batch.results().size() < batch.size() && run_next_fresh(batch, detail, timeout)) {
  }
}

std::optional<RunResult> FreshExecutor::confirm(ByteView input, const RunResult& /*observed*/,
                                                std::chrono::milliseconds timeout) {
  return run_fresh(input, timeout);
}

std::vector<StackFrame> FreshExecutor::crash_stack(ByteView input, std::chrono::milliseconds timeout) {
  return target_->crash_stack(input, timeout + start_up_allowance());
}

std::span<const Comparison> FreshExecutor::comparisons(ByteView input, std::chrono::milliseconds timeout) {
  return target_->comparisons(input, kLoggingSlowdown * timeout + start_up_allowance());
}

void FreshExecutor::force(std::span<const std::uint32_t> sites) {
  const std::span slots{target_->channel().orders().forced};
  std::ranges::fill(slots, 0);
  for (const std::uint32_t site : sites) slots[site % slots.size()] = site;
}

bool FreshExecutor::score(bool on) {
  const bool able =
      target_->has_habit(wire::kCanScore) && (target_->channel().habits() & wire::kHasOldTwins) == 0;
  if (std::exchange(target_->channel().orders().scoring, on && able) != (on && able)) retire_looper();
  return able;
}

std::optional<RunResult> FreshExecutor::run_fresh(ByteView input, std::chrono::milliseconds timeout) {
  return target_->run_fresh(input, timeout + start_up_allowance());
}

bool FreshExecutor::run_next_fresh(Batch& batch, Detail detail, std::chrono::milliseconds timeout) {
  if (!target_->hooks().batch_goes_on()) return false;
  const std::optional<RunResult> result = run_fresh(batch.input(batch.results().size()), timeout);
  if (result) batch.add_result(as_much_as(detail, *result));
  return result.has_value();
}

std::optional<RawCounts> FreshExecutor::raw_counts(ByteView input, std::chrono::milliseconds timeout) {
  return target_->channel().reader().with_counts([&] { return run_fresh(input, timeout); });
}

}  // namespace beagle
