#include "llvm_mode/runtime/rewind/spare_blocks.h"

#include <sys/mman.h>

#include "llvm_mode/runtime/rewind/snapshot.h"
#include "llvm_mode/runtime/system.h"

namespace beagle::runtime {
namespace {

/// From the size at which malloc starts to map blocks.
constexpr std::uintptr_t kSmallest = 128U << 10;
constexpr std::uintptr_t kLargest = 16U << 20;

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

std::uintptr_t SpareBlocks::take(std::uintptr_t size) {
  if (count_ == 0) return 0;
  const auto misfit = [size](const Block& block) {
    return block.size > size ? block.size - size : size - block.size;
  };
  std::uint32_t best = 0;
  for (std::uint32_t index = 1; index < count_; ++index) {
    if (misfit(blocks_[index]) < misfit(blocks_[best])) best = index;
  }
  const Block block = blocks_[best];
  blocks_[best] = blocks_[--count_];
  const long start = sys(SYS_mremap, block.start, block.size, size, MREMAP_MAYMOVE);
  if (failed(start)) {
    sys(SYS_munmap, block.start, block.size);
    return 0;
  }
  const auto address = static_cast<std::uintptr_t>(start);
  if (sys(SYS_mprotect, address, size, PROT_READ | PROT_WRITE) == 0 && clear(address, size)) return address;
  sys(SYS_munmap, address, size);
  return 0;
}

bool SpareBlocks::keep(std::uintptr_t start, std::uintptr_t size) {
  if (count_ == kCapacity || sys(SYS_mprotect, start, size, PROT_NONE) != 0) return false;
  blocks_[count_++] = {start, size};
  return true;
}

void SpareBlocks::make_way(std::uintptr_t start, std::uintptr_t end) {
  for (std::uint32_t index = count_; index-- > 0;) {
    const Block block = blocks_[index];
    if (block.start >= end || block.start + block.size <= start) continue;
    sys(SYS_munmap, block.start, block.size);
    blocks_[index] = blocks_[--count_];
  }
}

}  // namespace beagle::runtime
