#pragma once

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

}  // namespace beagle
