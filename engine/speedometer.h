#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <vector>

#include "engine/clock.h"
#include "engine/statistics.h"

namespace beagle {

/// Works out the statistics that are rates: runs per second, and each operator's recent share.
class Speedometer {
 public:
  explicit Speedometer(Statistics& statistics) : statistics_{statistics} {}

  /// Takes the counters as they stand for those at the clock's start. Comes before update().
  void start();
  void update(CampaignClock::Duration elapsed);

 private:
  struct Sample {
    CampaignClock::Duration elapsed;
    std::uint64_t runs;
    std::uint64_t mutations;
    std::vector<std::uint64_t> uses;
  };

  [[nodiscard]] Sample sample(CampaignClock::Duration elapsed) const;

  Statistics& statistics_;
  Sample first_{};
  std::deque<Sample> recent_;
};

}  // namespace beagle
