#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "base/state.h"
#include "darwin/distribution.h"
#include "darwin/find_ledger.h"

namespace beagle::darwin {

/// Estimates the work that any distribution would have spent, as FindLedger does its finds. Runs are so many
/// that the first operator of each stack tells enough.
class WorkLedger {
 public:
  /// `stack` is not empty.
  void charge(std::span<const OperatorId> stack, double work) {
    unsettled_[stack.front()] += work;
    operators_ += std::min(stack.size(), FindLedger::kPieceLength);
    ++stacks_;
  }

  /// Books what was charged since the last call. It was drawn by `chances`, and made `finds` finds, each of
  /// which weighs `recency`.
  void settle(const Weights& chances, double recency, std::uint64_t finds);

  /// In no particular unit, and 1 if nothing was ever charged.
  [[nodiscard]] double estimate(const Distribution& candidate) const;

  void save(StateWriter& out) const;
  [[nodiscard]] static WorkLedger load(StateReader& in);

 private:
  Weights unsettled_{};
  /// What each operator would have spent alone, and the mean of that over the last chances.
  Weights alone_{};
  double mean_ = 0;
  std::uint64_t stacks_ = 0, operators_ = 0;
};

}  // namespace beagle::darwin
