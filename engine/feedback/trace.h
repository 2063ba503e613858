#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

namespace beagle {

/// One edge that a run hit: the edge's index above AFL's bucket bit for its count (1, 2, 3, 4-7, 8-15,
/// 16-31, 32-127 and 128+ hits are bits 0 to 7).
using Hit = std::uint32_t;

/// A run's coverage, by ascending edge. Sparse, since a run touches few of a program's edges.
using Trace = std::span<const Hit>;

constexpr Hit make_hit(std::uint32_t edge, std::uint8_t bucket) { return edge << 8 | bucket; }
constexpr std::uint32_t edge_of(Hit hit) { return hit >> 8; }
constexpr std::uint8_t bucket_of(Hit hit) { return static_cast<std::uint8_t>(hit); }

/// The hits of the edges from `first` to before `end`.
inline Trace hits_between(Trace hits, std::uint32_t first, std::uint32_t end) {
  return {std::ranges::lower_bound(hits, first, {}, edge_of),
          std::ranges::lower_bound(hits, end, {}, edge_of)};
}

/// Calls `visit(edge, bucket in a, bucket in b)` for each edge that either trace hits; 0 stands for no hit.
template <typename Visit>
void compare_traces(Trace a, Trace b, Visit visit) {
  auto in_a = a.begin();
  auto in_b = b.begin();
  while (in_a != a.end() || in_b != b.end()) {
    const std::uint32_t edge_a = in_a == a.end() ? UINT32_MAX : edge_of(*in_a);
    const std::uint32_t edge_b = in_b == b.end() ? UINT32_MAX : edge_of(*in_b);
    const std::uint8_t bucket_a = edge_a <= edge_b ? bucket_of(*in_a++) : 0;
    const std::uint8_t bucket_b = edge_b <= edge_a ? bucket_of(*in_b++) : 0;
    visit(std::min(edge_a, edge_b), bucket_a, bucket_b);
  }
}

}  // namespace beagle
