#pragma once

#include <algorithm>
#include <cstdint>

#include "base/rng.h"
#include "base/wire/limits.h"

namespace beagle {

/// How long the blocks are that havoc deletes, inserts, overwrites and appends.
class HavocShape {
 public:
  static constexpr std::uint32_t kMaxDepth = 128;
  static constexpr std::uint32_t kMaxBlock = 32768;

  /// Long blocks come into use as the campaign's `cycle` and `runs` grow, and long tails as its
  /// `runs_since_find` do.
  HavocShape(bool classic, std::uint64_t cycle, std::uint64_t runs, std::uint64_t runs_since_find = 0)
      : classic_{classic},
        tiers_{classic                  ? classic_tiers(cycle, runs)
               : runs < kShortBlockRuns ? 2U
                                        : 3U},
        max_growth_{static_cast<std::uint32_t>(std::min<std::uint64_t>(
            kLeastMaxGrowth + runs_since_find / kRunsPerByteOfGrowth, wire::kMaxInputSize / 2))} {}

  [[nodiscard]] bool classic() const { return classic_; }

  /// AFL's stacks. Other campaigns use StackDepths.
  [[nodiscard]] static std::uint32_t classic_depth(Rng& rng) { return 2U << rng.below(7); }

  /// How many bytes to append: more than n about once in n. So any length is within reach of a campaign that
  /// is stuck, and the mean stays near a dozen.
  [[nodiscard]] std::uint32_t growth(Rng& rng) const { return max_growth_ / (1 + rng.below(max_growth_)); }

  /// 1 to `limit`.
  [[nodiscard]] std::uint32_t block_length(std::uint32_t limit, Rng& rng) const {
    const Range range = classic_ ? classic_range(rng) : default_range(rng);
    const std::uint32_t low = range.low >= limit ? 1 : range.low;
    return low + rng.below(std::min(range.high, limit) - low + 1);
  }

 private:
  struct Range {
    std::uint32_t low;
    std::uint32_t high;
  };

  /// Stands for AFL's first ten minutes, at the pace of a fork server.
  static constexpr std::uint64_t kClassicShortBlockRuns = 1'000'000;
  static constexpr std::uint64_t kShortBlockRuns = 20'000;
  static constexpr std::uint64_t kLeastMaxGrowth = 64;
  static constexpr std::uint64_t kRunsPerByteOfGrowth = 4;

  static std::uint32_t classic_tiers(std::uint64_t cycle, std::uint64_t runs) {
    return runs < kClassicShortBlockRuns ? 1 : static_cast<std::uint32_t>(std::min<std::uint64_t>(cycle, 3));
  }

  static Range long_range(Rng& rng) { return rng.below(10) != 0 ? Range{128, 1500} : Range{1500, kMaxBlock}; }

  [[nodiscard]] Range classic_range(Rng& rng) const {
    const std::uint32_t tier = rng.below(tiers_);
    return tier == 0 ? Range{1, 32} : tier == 1 ? Range{32, 128} : long_range(rng);
  }

  /// Long inputs slow every later run, so long blocks are rare: enough to cross a length check, and no more.
  [[nodiscard]] Range default_range(Rng& rng) const {
    const std::uint32_t draw = rng.below(128);
    if (draw >= 8) return {1, 2U << (draw % 5)};
    return draw > 0 || tiers_ < 3 ? Range{32, 128} : long_range(rng);
  }

  bool classic_;
  std::uint32_t tiers_;
  std::uint32_t max_growth_;
};

}  // namespace beagle
