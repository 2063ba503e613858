#pragma once

#include <cstdint>

namespace beagle::wire {

/// What a rewinding worker says of its own speed. A target from an earlier release leaves it zero.
struct RewindReport {
  /// System calls that had to trap.
  std::uint64_t trapped_calls;
};

}  // namespace beagle::wire
