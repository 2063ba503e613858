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
inline constexpr Region kExtraCounters{kStackDepths.end(), kFeatures.size / 2 - 256};

// These two are set only under Orders::scoring, and only where they are not seen yet.

/// The cells of constant tables, and the outcomes of selects, by a hash.
inline constexpr Region kCells{kExtraCounters.end(), kFeatures.size / 4};
/// How near a comparison came to being true, from 0 up. A site has kCountersPerScore counters, and their
/// buckets in order are its levels.
inline constexpr Region kScores{kCells.end(), kFeatures.size / 4};
inline constexpr std::uint32_t kCountersPerScore = 4;
inline constexpr std::uint32_t kTopScore = 8 * kCountersPerScore - 1;
static_assert(kScores.end() == kFeatures.end() && kScores.first % kCountersPerScore == 0);

/// Four steps for each doubling, so that creeping deeper adds few entries to the queue.
static inline std::uint32_t stack_depth_level(std::uint64_t bytes) {
  const auto top = static_cast<std::uint32_t>(63 - __builtin_clzll(bytes | 256));
  return 4 * top + static_cast<std::uint32_t>(bytes >> (top - 2) & 3);
}

}  // namespace beagle::wire
