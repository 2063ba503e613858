#pragma once

#include <cstdint>

#include "llvm_mode/runtime/rewind/parking.h"

namespace beagle::runtime {

/// Turns anonymous memory back into zeroes, at a cost that follows what runs have used of it. Zeroing a page
/// takes a small part of what the kernel needs to supply a new one.
class Sweeper {
 public:
  static constexpr std::uintptr_t kLargest = 32U << 20;

  /// Needs whole, writable pages, and at most kLargest bytes of them.
  [[nodiscard]] bool clear(Range range);

 private:
  std::uint32_t sweeps_;
};

}  // namespace beagle::runtime
