#include "engine/speedometer.h"

namespace beagle {

using namespace std::chrono_literals;

Speedometer::Sample Speedometer::sample(const Status& status, CampaignClock::Duration elapsed) {
  Sample sample{elapsed, status.runs, status.mutations, {}};
  for (const OperatorUse& use : status.operators) sample.uses.push_back(use.uses);
  return sample;
}

Status Speedometer::with_rates(Status status, CampaignClock::Duration elapsed) {
  const auto speed_since = [&](const Sample& then) {
    return static_cast<double>(status.runs - then.runs) /
           std::chrono::duration<double>{elapsed - then.elapsed + 1ns}.count();
  };
  // A slow target's runs are counted when its batch ends, so the window has to reach back to some.
  while (recent_.size() > 1 && elapsed - recent_[1].elapsed >= 2s && recent_[1].runs < status.runs) {
    recent_.pop_front();
  }
  const Sample& then = recent_.front();
  status.runs_per_second = speed_since(first_);
  status.recent_runs_per_second = speed_since(then);
  for (std::size_t id = 0; id < then.uses.size() && status.mutations > then.mutations; ++id) {
    OperatorUse& use = status.operators[id];
    use.recent_share = static_cast<double>(use.uses - then.uses[id]) /
                       static_cast<double>(status.mutations - then.mutations);
  }
  if (status.runs > recent_.back().runs) recent_.push_back(sample(status, elapsed));
  return status;
}

}  // namespace beagle
