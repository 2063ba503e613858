#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <vector>

#include "engine/clock.h"
#include "engine/status.h"

namespace beagle {

/// Works out the figures that are rates: runs per second, and each operator's recent share.
class Speedometer {
 public:
  /// Takes the counters for those at the clock's start. Comes first.
  void start(const Status& status) { recent_.assign(1, first_ = sample(status, {})); }
  [[nodiscard]] Status with_rates(Status status, CampaignClock::Duration elapsed);

 private:
  struct Sample {
    CampaignClock::Duration elapsed;
    std::uint64_t runs;
    std::uint64_t mutations;
    std::vector<std::uint64_t> uses;
  };

  [[nodiscard]] static Sample sample(const Status& status, CampaignClock::Duration elapsed);

  Sample first_{};
  std::deque<Sample> recent_;
};

}  // namespace beagle
