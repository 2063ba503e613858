#pragma once

// The top of the map holds extra features: what a run did that is no edge. They count for novelty only, and
// never enter a path's hash, a cost, a distance or a crash's identity.

#include <cstdint>

#include "base/wire/limits.h"

namespace beagle::wire {

/// A stretch of the map with one meaning.
struct Region {
  std::uint32_t first;
  std::uint32_t size;

  [[nodiscard]] constexpr std::uint32_t end() const { return first + size; }
};

inline constexpr Region kFeatures{kMaxEdges - (1U << 20), 1U << 20};
/// Set by a harness's run that has allocated more blocks than it freed, where LeakSanitizer could say why.
inline constexpr Region kUnfreed{kFeatures.first, 1};
/// A run sets the one counter that stands for its deepest stack.
inline constexpr Region kStackDepths{kUnfreed.end(), 255};
/// libFuzzer's extra counters, as many as fit.
inline constexpr Region kExtraCounters{kStackDepths.end(), kFeatures.end() - kStackDepths.end()};

/// Four steps for each doubling, so that creeping deeper adds few entries to the queue.
static inline std::uint32_t stack_depth_level(std::uint64_t bytes) {
  const auto top = static_cast<std::uint32_t>(63 - __builtin_clzll(bytes | 256));
  return 4 * top + static_cast<std::uint32_t>(bytes >> (top - 2) & 3);
}

}  // namespace beagle::wire
