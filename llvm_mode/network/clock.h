#pragma once

#include <cstdint>

namespace beagle::network {

/// Moves the clock that the server reads.
void advance_clock(std::int64_t microseconds);

}  // namespace beagle::network
