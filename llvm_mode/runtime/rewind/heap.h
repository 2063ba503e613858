#pragma once

#include <cstdint>

namespace beagle::runtime {

/// The program break. Page faults are most of what a fork costs, so pages that a run gains are kept for the
/// next one: zeroed, and out of reach until it asks for them, as they would be in a fresh process.
class Heap {
 public:
  void remember();
  /// brk(2).
  [[nodiscard]] std::uintptr_t move_break(std::uintptr_t wanted);
  [[nodiscard]] bool undo();

 private:
  std::uintptr_t first_break_;
  std::uintptr_t break_;
  /// The snapshot covers the heap below this.
  std::uintptr_t snapshot_end_;
  /// The highest that this run's break has been, and the kernel's.
  std::uintptr_t reachable_end_;
  std::uintptr_t mapped_end_;
};

}  // namespace beagle::runtime
