#pragma once

#include <cstdint>

#include "llvm_mode/runtime/rewind/parking.h"
#include "llvm_mode/runtime/rewind/sweeper.h"

namespace beagle::runtime {

/// The pages of large blocks that runs have unmapped, kept for later ones.
///
/// A spare rests where it was, out of reach, since the next run will probably ask for it after the same
/// history of mappings, and the kernel would then choose the same address. Before the kernel is asked
/// anything else about the address space, it moves to parking.
class SpareBlocks {
 public:
  /// Whether a block of writable zeroes of this size is worth keeping.
  [[nodiscard]] static bool suits(std::uintptr_t size);

  /// Takes what it needs from the start of `parking`, and gives the rest.
  [[nodiscard]] Range use(Range parking);

  /// Gives the address of the block that the kernel once mapped at the end of this history, as writable
  /// zeroes, or 0.
  [[nodiscard]] std::uintptr_t wake(std::uint64_t history, std::uintptr_t size);
  /// Leaves the holes that a fresh process would have.
  void make_way();
  /// Puts parked pages, if there are any, under a block of writable zeroes that the kernel has just mapped.
  /// Gives false if that has spoilt the block.
  [[nodiscard]] bool fill(Range block);
  /// Stands in for unmapping a block, which was mapped after `history`. Gives false to leave that to the
  /// kernel.
  [[nodiscard]] bool keep(Range block, std::uint64_t history);

 private:
  static constexpr std::uint32_t kCapacity = 8;

  struct Spare {
    /// 0 for an empty entry.
    std::uintptr_t size;
    /// 0 once it is parked.
    std::uintptr_t rests_at;
    std::uint64_t history;
  };

  [[nodiscard]] std::uintptr_t place(std::uint32_t index) const;
  [[nodiscard]] bool open_cleared(Range block);

  /// 0 if there is no parking.
  std::uintptr_t first_place_;
  Spare spares_[kCapacity];
  Sweeper sweeper_;
};

}  // namespace beagle::runtime
