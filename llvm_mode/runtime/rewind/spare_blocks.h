#pragma once

#include <cstdint>

namespace beagle::runtime {

/// Large blocks that runs have unmapped, kept out of reach for later ones. Zeroing a page again costs a small
/// part of what the kernel takes to supply a new one.
class SpareBlocks {
 public:
  /// Whether a block of writable zeroes of this size is worth keeping.
  [[nodiscard]] static bool suits(std::uintptr_t size);

  /// Gives the address of `size` bytes of writable zeroes, or 0.
  [[nodiscard]] std::uintptr_t take(std::uintptr_t size);
  /// Stands in for unmapping a block. Gives false to leave that to the kernel.
  [[nodiscard]] bool keep(std::uintptr_t start, std::uintptr_t size);
  /// Must come before unmapping or replacing a range that the program believes to be empty.
  void make_way(std::uintptr_t start, std::uintptr_t end);

 private:
  static constexpr std::uint32_t kCapacity = 8;

  struct Block {
    std::uintptr_t start;
    std::uintptr_t size;
  };

  std::uint32_t count_;
  Block blocks_[kCapacity];
};

}  // namespace beagle::runtime
