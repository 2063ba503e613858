#pragma once

#include <cstdint>
#include <vector>

#include "engine/execution/batch.h"

namespace beagle {

/// Picks the runs of the main build that one checking build is to repeat, and holds them until it has time.
/// There are three lanes: runs with a new set of edges, which hold nine in ten of the faults (SAND, ICSE
/// 2025); runs with new counts; and all others, for a fault that only a value causes. A lane that gets more
/// than is taken from it thins out evenly.
class Shortlist {
 public:
  /// For a run that has ended well, with Detail::kPathHash. One that is `urgent` has a lane of its own, which
  /// is taken first. Allocates nothing once the lanes have been full.
  void offer(ByteView input, const RunResult& result, bool urgent = false);
  [[nodiscard]] bool has_urgent() const { return !urgent_.empty(); }
  /// Adds up to `count` inputs to `batch`, and forgets them.
  void take(std::size_t count, Batch& batch);
  [[nodiscard]] bool empty() const;

 private:
  class Lane {
   public:
    /// Says yes to one call in so many.
    [[nodiscard]] bool wants_next() { return (++offered_ & (stride_ - 1)) == 0; }
    void push(ByteView input, std::uint32_t hash);
    [[nodiscard]] bool overflows() const;
    /// Drops every other input, and tells `forget` its hash.
    void thin_out(auto forget);
    void take(std::size_t count, Batch& batch);
    [[nodiscard]] bool empty() const { return items_.empty(); }

   private:
    struct Item {
      std::uint32_t start, size, hash;
    };

    Bytes bytes_;
    std::vector<Item> items_;
    std::uint64_t offered_ = 0;
    /// A power of two.
    std::uint64_t stride_ = 1;
  };

  /// A cache of the hashes that have been picked. Losing one only costs a repeat.
  [[nodiscard]] std::uint32_t& slot_of(std::uint32_t hash) { return picked_[hash % kSlots]; }
  void admit(Lane& lane, ByteView input, std::uint32_t hash);

  static constexpr std::size_t kSlots = 1U << 19;

  std::vector<std::uint32_t> picked_ = std::vector<std::uint32_t>(kSlots);
  Lane urgent_, new_edges_, new_counts_, sample_;
  std::size_t turns_ = 0;
};

}  // namespace beagle
