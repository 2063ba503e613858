#pragma once

#include <cstdint>

#include "llvm_mode/runtime/rewind/regions.h"

namespace beagle::runtime {

/// The program break. Page faults are most of what a fork costs, so pages that a run gains are kept for the
/// next one: zeroed, and out of reach until it asks for them, as they would be in a fresh process.
class Heap {
 public:
  void remember(const Regions& regions);
  /// brk(2).
  [[nodiscard]] std::uintptr_t move_break(std::uintptr_t wanted);
  /// Whether the snapshot has gained this address since it was taken.
  [[nodiscard]] bool is_kept(std::uintptr_t address) const {
    return address >= kept_start_ && address < snapshot_end_;
  }
  [[nodiscard]] bool undo();

 private:
  /// There was no heap at the snapshot, and no run has made one yet.
  bool unborn_;
  std::uintptr_t kept_start_;
  std::uintptr_t first_break_;
  std::uintptr_t break_;
  /// The snapshot covers the heap below this.
  std::uintptr_t snapshot_end_;
  /// The highest that this run's break has been, how far it can reach, and the kernel's break.
  std::uintptr_t highest_end_;
  std::uintptr_t reachable_end_;
  std::uintptr_t mapped_end_;
};

}  // namespace beagle::runtime
