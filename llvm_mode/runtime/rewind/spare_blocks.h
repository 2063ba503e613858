#pragma once

#include <cstdint>

#include "llvm_mode/runtime/rewind/parking.h"

namespace beagle::runtime {

/// The pages of large blocks that runs have unmapped, kept in parking for later ones. Zeroing a page again
/// costs a small part of what the kernel takes to supply a new one.
class SpareBlocks {
 public:
  /// Whether a block of writable zeroes of this size is worth keeping.
  [[nodiscard]] static bool suits(std::uintptr_t size);

  /// Takes what it needs from the start of `parking`, and gives the rest.
  [[nodiscard]] Range use(Range parking);

  /// Puts spare pages, if there are any, under a block of writable zeroes that the kernel has just mapped.
  /// Gives false if that has spoilt the block.
  [[nodiscard]] bool fill(Range block);
  /// Stands in for unmapping a block. Gives false to leave that to the kernel.
  [[nodiscard]] bool keep(Range block);

 private:
  static constexpr std::uint32_t kCapacity = 8;

  [[nodiscard]] std::uintptr_t place(std::uint32_t index) const;

  /// 0 if there is no parking.
  std::uintptr_t first_place_;
  /// 0 for an empty place.
  std::uintptr_t sizes_[kCapacity];
};

}  // namespace beagle::runtime
