#pragma once

#include <chrono>
#include <cstdint>

#include "engine/execution/process/vital_signs.h"

namespace beagle {

/// Tells a run that would fill its memory from one that merely hangs, by the time that it has to be stopped.
/// Waiting for the gigabytes themselves can take longer than a short campaign lasts.
class MemoryTrend {
 public:
  /// The run is `age` old, and will be stopped at `time_limit`.
  void add(MemoryUse use, std::chrono::nanoseconds age, std::chrono::nanoseconds time_limit);

  /// The run is still filling memory, and has claimed more than `resident_limit`, or keeps claiming more at a
  /// pace that soon gets there. Never so for a run that was watched too briefly to tell.
  [[nodiscard]] bool heads_past(std::uint64_t resident_limit) const;

 private:
  struct Sample {
    MemoryUse use;
    std::chrono::nanoseconds age{};
  };

  /// The last before a third of the time limit, before three quarters of it, and of all.
  Sample early_;
  Sample late_;
  Sample last_;
};

}  // namespace beagle
