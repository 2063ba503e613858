#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "schedulers/seed/seed_set.h"

namespace beagle {

/// The seeds' coverage bit strings, stored as their differences from a pivot: the majority string.
///
/// Seeds share most edges, so the differences are sparse. With d_i for seed i's set of differences, the
/// Hamming distance between two seeds is |d_i| + |d_k| - 2 |d_i & d_k|, and only edges in d_k need to be
/// looked at.
class CoverageIndex {
 public:
  /// A seed's number here: 0, 1, 2... in the order of add().
  using Slot = SeedSet::Slot;

  /// The first `unchanged` slots of this edge's column were there at the last take_changes().
  struct Change {
    std::uint32_t edge;
    std::uint32_t unchanged;
  };

  struct Changes {
    std::vector<Change> columns;
    /// The pivot has moved: every column is listed, with nothing unchanged.
    bool new_pivot = false;
  };

  /// `edges` ascend. Takes time in proportion to them, apart from a new pivot whenever size() has doubled.
  void add(std::span<const std::uint32_t> edges);

  [[nodiscard]] std::size_t size() const { return radii_.size(); }
  /// Each seed's distance from the pivot, |d_i|.
  [[nodiscard]] std::span<const std::uint32_t> radii() const { return radii_; }
  /// The seeds that differ from the pivot on `edge`.
  [[nodiscard]] SeedSet& column(std::uint32_t edge) { return columns_[edge].seeds; }
  /// A hash of the seed's edges.
  [[nodiscard]] std::uint64_t fingerprint(Slot slot) const { return fingerprints_[slot]; }

  /// What add() has done since the last call.
  [[nodiscard]] Changes take_changes();

 private:
  struct Column {
    SeedSet seeds;
    bool in_pivot = false;
    bool changed = false;
  };

  void move_pivot_to_majority();
  void invert(Column& column);

  std::vector<Column> columns_;
  std::vector<std::uint32_t> pivot_;
  std::vector<std::uint32_t> radii_;
  std::vector<std::uint64_t> fingerprints_;
  Changes changes_;
  /// Only kept for its capacity.
  std::vector<std::uint32_t> differences_;
};

}  // namespace beagle
