#include "darwin/distribution.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace beagle {

OperatorId random_member(OperatorSet set, Rng& rng) {
  for (auto skip = rng.below(static_cast<std::uint32_t>(std::popcount(set))); skip > 0; --skip)
    set &= set - 1;
  return static_cast<OperatorId>(std::countr_zero(set));
}

Distribution::Distribution(const Weights& weights, OperatorSet usable) {
  double largest = 0;
  for (std::size_t id = 0; id < kMaxOperators; ++id) {
    if (contains(usable, id)) largest = std::max(largest, weights[id]);
  }
  // Scaling by the largest first keeps the sum of huge weights finite.
  for (std::size_t id = 0; id < kMaxOperators; ++id) {
    if (contains(usable, id)) chances_[id] = largest > 0 ? weights[id] / largest : 1;
  }
  const double total = std::accumulate(chances_.begin(), chances_.end(), 0.0);
  for (double& chance : chances_) chance /= total;
  build_columns();
}

void Distribution::build_columns() {
  for (OperatorId id = 0; id < kMaxOperators; ++id) {
    if (chances_[id] > 0) columns_[column_count_++].choices = {id, id};
  }

  // Short columns gather at the front of `order` and tall ones at its back.
  Weights height{};
  std::array<std::uint32_t, kMaxOperators> order{};
  std::uint32_t shorts = 0;
  std::uint32_t tall = column_count_;
  for (std::uint32_t column = 0; column < column_count_; ++column) {
    height[column] = chances_[columns_[column].choices[0]] * column_count_;
    order[height[column] < 1 ? shorts++ : --tall] = column;
  }

  // A tall column tops up short ones until it is short itself, and so next in their line.
  for (std::uint32_t next = 0; next < tall && tall < column_count_; ++next) {
    const std::uint32_t taker = order[next];
    const std::uint32_t giver = order[tall];
    columns_[taker].threshold = static_cast<std::uint16_t>(std::clamp(height[taker] * 65536, 0.0, 65535.0));
    columns_[taker].choices[1] = columns_[giver].choices[0];
    height[giver] -= 1 - height[taker];
    if (height[giver] < 1) ++tall;
  }
}

void Distribution::fill(std::span<OperatorId> stack, Rng& rng) const {
  // Local copies, since a store to the stack's bytes could otherwise alias them.
  Rng local = rng;
  const std::uint64_t count = column_count_;
  const auto draw = [&](std::uint64_t bits) {
    const std::uint64_t scaled = (bits & 0xFFFF) * count;
    const Column& column = columns_[scaled >> 16];
    return column.choices[(scaled & 0xFFFF) >= column.threshold ? 1 : 0];
  };

  std::size_t at = 0;
  for (; at + 4 <= stack.size(); at += 4) {
    const std::uint64_t bits = local.next();
    stack[at] = draw(bits);
    stack[at + 1] = draw(bits >> 16);
    stack[at + 2] = draw(bits >> 32);
    stack[at + 3] = draw(bits >> 48);
  }
  if (at < stack.size()) {
    for (std::uint64_t bits = local.next(); at < stack.size(); ++at, bits >>= 16) stack[at] = draw(bits);
  }
  rng = local;
}

}  // namespace beagle
