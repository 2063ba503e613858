#pragma once

#include <cstdint>

#include "llvm_mode/runtime/rewind/regions.h"
#include "llvm_mode/runtime/system.h"

namespace beagle::runtime {

struct Range {
  std::uintptr_t start;
  std::uintptr_t end;

  [[nodiscard]] std::uintptr_t size() const { return end - start; }
  [[nodiscard]] bool empty() const { return start >= end; }
  [[nodiscard]] bool overlaps(Range other) const { return start < other.end && other.start < end; }
};

/// Empty address space for pages that the program has unmapped and a later run will need. Moving them there
/// leaves the very hole that a fresh process would have, so stale pointers fault, and the kernel gives later
/// mappings the same addresses. It is terabytes from `own_memory`: further than the kernel goes for a
/// mapping, or a program with a 32-bit index. Empty if a sanitizer has claimed the place.
inline Range find_parking(const Regions& regions, std::uintptr_t own_memory) {
  constexpr std::uintptr_t kDistance = 0x2b3'0000'0000;
  constexpr std::uintptr_t kSize = 0x40'0000'0000;
  const std::uintptr_t below = own_memory - kDistance;
  const std::uintptr_t above = own_memory + kDistance;
  const std::uintptr_t start = own_memory > 2 * kDistance ? below : above;
  if (regions.overlapping(start, start + kSize) == nullptr) return {start, start + kSize};
  // ThreadSanitizer and MemorySanitizer leave the program little more than the top terabyte.
  const std::uintptr_t near = own_memory - 2 * kSize;
  return near < own_memory && regions.overlapping(near, near + kSize) == nullptr ? Range{near, near + kSize}
                                                                                 : Range{};
}

}  // namespace beagle::runtime
