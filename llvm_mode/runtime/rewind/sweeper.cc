#include "llvm_mode/runtime/rewind/sweeper.h"

#include <sys/mman.h>

#include "llvm_mode/runtime/system.h"

namespace beagle::runtime {
namespace {

/// Pages that one run used would otherwise be zeroed for ever. Supplying them again this seldom costs about
/// as much as zeroing them.
constexpr std::uint32_t kSweepsPerDiscard = 64;

bool discard(Range range) { return sys(SYS_madvise, range.start, range.size(), MADV_DONTNEED) == 0; }

}  // namespace

bool Sweeper::clear(Range range) {
  if (++sweeps_ % kSweepsPerDiscard == 0) return discard(range);
  std::uint8_t resident[kLargest / kPageSize];
  if (sys(SYS_mincore, range.start, range.size(), resident) != 0) return false;
  const std::uintptr_t pages = range.size() / kPageSize;
  for (std::uintptr_t first = 0, end = 0; first < pages; first = end) {
    while (end < pages && (resident[end] & 1) == (resident[first] & 1)) ++end;
    const Range stretch{range.start + first * kPageSize, range.start + end * kPageSize};
    if ((resident[first] & 1) != 0) {
      zero_bytes(pointer(stretch.start), stretch.size());
    } else if (!discard(stretch)) {  // It may be in swap.
      return false;
    }
  }
  return true;
}

}  // namespace beagle::runtime
