#pragma once

#include <cstdint>

namespace beagle::wire {

/// What a rewinding looper says of its own speed. A target from an earlier release leaves it zero.
struct RewindReport {
  /// System calls that had to trap, and the number of the latest.
  std::uint64_t trapped_calls;
  std::int32_t last_trapped;
  /// Set when a looper starts.
  std::uint32_t is_filled;
  /// The first arguments of Report::obstacle.
  std::uint32_t obstacle_arguments[3];
};

}  // namespace beagle::wire
