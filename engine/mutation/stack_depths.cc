#include "engine/mutation/stack_depths.h"

#include <algorithm>
#include <numeric>

namespace beagle {
namespace {

/// Each depth's weight before there is evidence.
constexpr std::array kPriorWeights{6.0, 6.0, 3.0, 1.2, 0.5, 0.1};
/// Deep stacks easily change a count, which is worth much less than reaching new code.
constexpr double kNewCountWorth = 0.25;
/// Finds that every depth is taken to have made at the mean rate, so that a few lucky ones move little.
constexpr double kPriorWorth = 3;
/// No depth is given up, because what pays changes as the campaign goes on.
constexpr double kMaxLead = 3;
/// The evidence is about this many finds.
constexpr std::uint64_t kMemory = 256;

}  // namespace

void StackDepths::report_find(std::uint32_t depth, bool new_edge) {
  for (std::uint64_t& runs : runs_) runs -= runs / kMemory;
  for (double& worth : worth_) worth -= worth / kMemory;
  worth_[static_cast<std::size_t>(std::countr_zero(depth))] += new_edge ? 1 : kNewCountWorth;
  rebuild();
}

void StackDepths::rebuild() {
  const double mean_rate = std::reduce(worth_.begin(), worth_.end()) /
                           static_cast<double>(1 + std::reduce(runs_.begin(), runs_.end()));
  std::array<double, kTiers> up_to{};
  double total = 0;
  for (std::size_t tier = 0; tier < kTiers; ++tier) {
    const double expected = mean_rate * static_cast<double>(runs_[tier]);
    const double lead =
        std::clamp((worth_[tier] + kPriorWorth) / (expected + kPriorWorth), 1 / kMaxLead, kMaxLead);
    up_to[tier] = total += kPriorWeights[tier] * lead * lead;
  }
  std::uint8_t tier = 0;
  for (std::uint32_t slot = 0; slot < kTableSize; ++slot) {
    while (up_to[tier] < total * (slot + 0.5) / kTableSize) ++tier;
    table_[slot] = tier;
  }
}

}  // namespace beagle
