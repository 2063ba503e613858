#pragma once

#include <cstdint>

namespace beagle::wire {

/// AFL's limit.
inline constexpr std::uint32_t kMaxInputSize = 1U << 20;

/// An edge's index shares a word with its bucket. Only the part of the map in use is ever touched.
inline constexpr std::uint32_t kMaxEdges = 1U << 24;

/// Enough that a hand-over (two context switches) vanishes beside even an empty harness.
inline constexpr std::uint32_t kMaxBatchInputs = 2048;

}  // namespace beagle::wire
