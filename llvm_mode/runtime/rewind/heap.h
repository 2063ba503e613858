#pragma once

#include <cstdint>

#include "llvm_mode/runtime/rewind/regions.h"
#include "llvm_mode/runtime/rewind/snapshot.h"
#include "llvm_mode/runtime/rewind/sweeper.h"

namespace beagle::runtime {

/// The program break. Page faults are most of what a fork costs, so pages that a run gains are kept for the
/// next one: zeroed, and out of reach until it asks for them, as they would be in a fresh process.
class Heap {
 public:
  void remember(const Regions& regions);
  /// brk(2).
  [[nodiscard]] std::uintptr_t move_break(Snapshot& snapshot, std::uintptr_t wanted);
  /// Whether the snapshot has gained this address since it was taken.
  [[nodiscard]] bool is_kept(std::uintptr_t address) const {
    return address >= kept_start_ && address < snapshot_end_;
  }
  /// Whether this run has given back this address of the snapshot.
  [[nodiscard]] bool is_given_back(std::uintptr_t address) const {
    return address >= reachable_end_ && address < snapshot_end_;
  }
  [[nodiscard]] bool overlaps(std::uintptr_t start, std::uintptr_t end) const {
    return start < mapped_end_ && end > lowest_break_;
  }
  [[nodiscard]] bool undo(Snapshot& snapshot);

 private:
  /// These move reachable_end_.
  [[nodiscard]] bool grow(Snapshot& snapshot, std::uintptr_t end);
  [[nodiscard]] bool shrink(std::uintptr_t end);

  /// There was no heap at the snapshot, and no run has made one yet.
  bool unborn_;
  std::uintptr_t kept_start_;
  std::uintptr_t lowest_break_;
  std::uintptr_t first_break_;
  std::uintptr_t break_;
  /// The snapshot covers the heap below this.
  std::uintptr_t snapshot_end_;
  /// How far this run can reach, and the kernel's break. Between them, what is not the snapshot's is zero.
  std::uintptr_t reachable_end_;
  std::uintptr_t mapped_end_;
  std::uintptr_t largest_kept_growth_;
  Sweeper sweeper_;
};

}  // namespace beagle::runtime
