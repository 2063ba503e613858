#include "llvm_mode/runtime/rewind/spare_blocks.h"

#include <sys/mman.h>

#include "llvm_mode/runtime/rewind/snapshot.h"
#include "llvm_mode/runtime/system.h"

namespace beagle::runtime {
namespace {

/// From the size at which malloc starts to map blocks.
constexpr std::uintptr_t kSmallest = 128U << 10;
constexpr std::uintptr_t kLargest = 16U << 20;
constexpr int kMove = MREMAP_MAYMOVE | MREMAP_FIXED;

/// Zeroes the pages that are in memory, and discards the rest, since some may be in swap.
bool clear(std::uintptr_t start, std::uintptr_t size) {
  std::uint8_t resident[kLargest / kPageSize];
  if (sys(SYS_mincore, start, size, resident) != 0) return false;
  const std::uintptr_t pages = size / kPageSize;
  for (std::uintptr_t first = 0, end = 0; first < pages; first = end) {
    while (end < pages && (resident[end] & 1) == (resident[first] & 1)) ++end;
    if ((resident[first] & 1) != 0) {
      zero_pages(start + first * kPageSize, start + end * kPageSize);
    } else if (sys(SYS_madvise, start + first * kPageSize, (end - first) * kPageSize, MADV_DONTNEED) != 0) {
      return false;
    }
  }
  return true;
}

}  // namespace

bool SpareBlocks::suits(std::uintptr_t size) { return size >= kSmallest && size <= kLargest; }

Range SpareBlocks::use(Range parking) {
  if (parking.empty()) return parking;
  first_place_ = parking.start;
  return {place(kCapacity), parking.end};
}

std::uintptr_t SpareBlocks::place(std::uint32_t index) const { return first_place_ + index * kLargest; }

bool SpareBlocks::fill(Range block) {
  const auto misfit = [size = block.size()](std::uintptr_t spare) {
    return spare == 0 ? kLargest : spare > size ? spare - size : size - spare;
  };
  std::uint32_t best = 0;
  for (std::uint32_t index = 1; index < kCapacity; ++index) {
    if (misfit(sizes_[index]) < misfit(sizes_[best])) best = index;
  }
  const std::uintptr_t size = sizes_[best];
  if (size == 0) return true;
  sizes_[best] = 0;
  return !failed(sys(SYS_mremap, place(best), size, block.size(), kMove, block.start)) &&
         clear(block.start, block.size());
}

bool SpareBlocks::keep(Range block) {
  for (std::uint32_t index = 0; first_place_ != 0 && index < kCapacity; ++index) {
    if (sizes_[index] != 0) continue;
    if (failed(sys(SYS_mremap, block.start, block.size(), block.size(), kMove, place(index)))) return false;
    sizes_[index] = block.size();
    return true;
  }
  return false;
}

}  // namespace beagle::runtime
