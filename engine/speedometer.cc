#include "engine/speedometer.h"

namespace beagle {

using namespace std::chrono_literals;

void Speedometer::start() {
  first_ = sample({});
  recent_.assign(1, first_);
}

Speedometer::Sample Speedometer::sample(CampaignClock::Duration elapsed) const {
  Sample sample{elapsed, statistics_.runs, statistics_.mutations, {}};
  for (const OperatorUse& use : statistics_.operators) sample.uses.push_back(use.uses);
  return sample;
}

void Speedometer::update(CampaignClock::Duration elapsed) {
  if (elapsed <= recent_.back().elapsed) return;
  const auto speed_since = [&](const Sample& then) {
    return static_cast<double>(statistics_.runs - then.runs) /
           std::chrono::duration<double>{elapsed - then.elapsed}.count();
  };
  // A slow target's runs are counted when its batch ends, so the window has to reach back to some.
  while (recent_.size() > 1 && elapsed - recent_[1].elapsed >= 2s && recent_[1].runs < statistics_.runs) {
    recent_.pop_front();
  }
  const Sample& then = recent_.front();
  statistics_.runs_per_second = speed_since(first_);
  statistics_.recent_runs_per_second = speed_since(then);
  for (std::size_t id = 0; id < then.uses.size() && statistics_.mutations > then.mutations; ++id) {
    OperatorUse& use = statistics_.operators[id];
    use.recent_share = static_cast<double>(use.uses - then.uses[id]) /
                       static_cast<double>(statistics_.mutations - then.mutations);
  }
  if (statistics_.runs > recent_.back().runs) recent_.push_back(sample(elapsed));
}

}  // namespace beagle
