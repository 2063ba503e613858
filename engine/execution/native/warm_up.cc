#include "engine/execution/native/warm_up.h"

namespace beagle {
namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;

/// Each may add a server. A harness that needs more keeps state, and does not merely set itself up.
constexpr std::size_t kMostInputs = 16;

/// No counter sees a library without instrumentation set itself up.
bool was_far_slower(nanoseconds first, nanoseconds second) { return first > 10ms + 4 * second; }

}  // namespace

bool WarmUp::step(ByteView input, nanoseconds timeout) {
  Channel& channel = target_.channel();
  single_.clear();
  single_.add(input);
  channel.load(single_);
  channel.collect(single_, looper_.run({wire::Task::kTrace, 0, 1, 0, 0}, timeout).finished);
  if (!single_.results().empty()) return looper_.alive();
  looper_.retire();
  channel.harvest();
  return false;
}

bool WarmUp::step_in_trial(ByteView input, nanoseconds timeout) {
  const bool can_go_on = step(input, timeout);
  if (!single_.results().empty()) trial_.add_result(single_.results().front());
  return can_go_on;
}

void WarmUp::prepare_looper() {
  while (!is_inherited() && !looper_.alive()) {
    for (std::size_t index = inherited(); index < inputs_.size(); ++index) {
      if (step(inputs_[index], 1s + 4 * time_)) continue;
      // It worked once, but cannot be relied on.
      inputs_.resize(index);
      inherited_ = std::min(inherited(), index);
      learning_ = false;
    }
    if (!looper_.alive() || !target_.has_habit(wire::kAdaptable) || !can_be_copied_) continue;
    can_be_copied_ = looper_.become_server();
    if (!can_be_copied_) continue;
    inherited_ = inputs_.size();
    generation_ = target_.generation();
  }
}

// State that an input leaves behind must not be passed on to every looper if it changes what other inputs do.
bool WarmUp::has_settled(ByteView input, nanoseconds timeout) {
  if (!step(input, timeout) || single_.results()[0].path_hash != trial_.results()[1].path_hash) return false;
  if (!reference_) return true;
  return trial_.results()[0].cost >= trial_.results()[1].cost && step(reference_->input, timeout) &&
         single_.results()[0].path_hash == reference_->path_hash;
}

std::span<const RunResult> WarmUp::try_out(ByteView input, nanoseconds timeout) {
  ++trials_;
  looper_.retire();
  prepare_looper();
  trial_.clear();
  const auto began = std::chrono::steady_clock::now();
  if (step_in_trial(input, timeout)) {
    const nanoseconds took = std::chrono::steady_clock::now() - began;
    const nanoseconds first_used = looper_.time_used();
    if (step_in_trial(input, timeout)) {
      const bool sets_up = trial_.results()[0].path_hash != trial_.results()[1].path_hash
                               ? has_settled(input, timeout)
                               : !reference_ && was_far_slower(first_used, looper_.time_used() - first_used);
      if (!reference_) reference_ = {{input.begin(), input.end()}, trial_.results()[1].path_hash};
      if (sets_up && learning_ && inputs_.size() < kMostInputs) {
        inputs_.emplace_back(input.begin(), input.end());
        time_ += took;
      }
    }
  }
  looper_.retire();
  return trial_.results();
}

}  // namespace beagle
