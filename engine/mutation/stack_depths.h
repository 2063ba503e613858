#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "base/rng.h"

namespace beagle {

/// Chooses how many operators go in a stack, and leans towards the depths that have lately found the most per
/// run. It starts near 3, against AFL's mean of 36: a shallow stack is cheaper, leaves more of the seed's
/// structure whole, and tells the scheduler more about each operator in it.
class StackDepths {
 public:
  static constexpr std::uint32_t kDeepest = 32;

  StackDepths() { rebuild(); }

  /// A power of two up to kDeepest.
  [[nodiscard]] std::uint32_t draw(Rng& rng) {
    const std::uint32_t tier = table_[rng.below(kTableSize)];
    ++runs_[tier];
    return 1U << tier;
  }

  /// `depth` is from draw().
  void report_find(std::uint32_t depth, bool new_edge);

 private:
  static constexpr std::uint32_t kTiers = std::bit_width(kDeepest);
  static constexpr std::uint32_t kTableSize = 256;

  void rebuild();

  /// Both fade with each find.
  std::array<std::uint64_t, kTiers> runs_{};
  std::array<double, kTiers> worth_{};
  std::array<std::uint8_t, kTableSize> table_{};
};

}  // namespace beagle
