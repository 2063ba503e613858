#include "llvm_mode/runtime/rewind/spare_blocks.h"

#include <sys/mman.h>

#include "llvm_mode/runtime/system.h"

namespace beagle::runtime {
namespace {

/// From the size at which malloc starts to map blocks.
constexpr std::uintptr_t kSmallest = 128U << 10;
constexpr std::uintptr_t kLargest = 16U << 20;
static_assert(kLargest <= Sweeper::kLargest);
constexpr int kMove = MREMAP_MAYMOVE | MREMAP_FIXED;

}  // namespace

bool SpareBlocks::suits(std::uintptr_t size) { return size >= kSmallest && size <= kLargest; }

Range SpareBlocks::use(Range parking) {
  if (parking.empty()) return parking;
  first_place_ = parking.start;
  return {place(kCapacity), parking.end};
}

std::uintptr_t SpareBlocks::place(std::uint32_t index) const { return first_place_ + index * kLargest; }

bool SpareBlocks::open_cleared(Range block) {
  return sys(SYS_mprotect, block.start, block.size(), PROT_READ | PROT_WRITE) == 0 && sweeper_.clear(block);
}

std::uintptr_t SpareBlocks::wake(std::uint64_t history, std::uintptr_t size) {
  for (Spare& spare : spares_) {
    if (spare.rests_at == 0 || spare.size != size || spare.history != history) continue;
    const std::uintptr_t start = spare.rests_at;
    if (!open_cleared({start, start + size})) return 0;
    spare = {};
    return start;
  }
  return 0;
}

void SpareBlocks::make_way() {
  for (std::uint32_t index = 0; index < kCapacity; ++index) {
    Spare& spare = spares_[index];
    if (spare.rests_at == 0) continue;
    if (failed(sys(SYS_mremap, spare.rests_at, spare.size, spare.size, kMove, place(index)))) {
      if (sys(SYS_munmap, spare.rests_at, spare.size) != 0) exit_process(1);
      spare.size = 0;
    }
    spare.rests_at = 0;
  }
}

bool SpareBlocks::fill(Range block) {
  const auto misfit = [size = block.size()](const Spare& spare) {
    return spare.size == 0 ? kLargest : spare.size > size ? spare.size - size : size - spare.size;
  };
  std::uint32_t best = 0;
  for (std::uint32_t index = 1; index < kCapacity; ++index) {
    if (misfit(spares_[index]) < misfit(spares_[best])) best = index;
  }
  const std::uintptr_t size = spares_[best].size;
  if (size == 0) return true;
  spares_[best] = {};
  return !failed(sys(SYS_mremap, place(best), size, block.size(), kMove, block.start)) && open_cleared(block);
}

bool SpareBlocks::keep(Range block, std::uint64_t history) {
  for (Spare& spare : spares_) {
    if (spare.size != 0) continue;
    if (first_place_ == 0 || sys(SYS_mprotect, block.start, block.size(), PROT_NONE) != 0) return false;
    spare = {block.size(), block.start, history};
    return true;
  }
  return false;
}

}  // namespace beagle::runtime
