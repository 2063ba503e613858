#include "llvm_mode/runtime/rewind/heap.h"

#include <sys/mman.h>

#include "llvm_mode/runtime/rewind/run.h"
#include "llvm_mode/runtime/system.h"

namespace beagle::runtime {
namespace {

/// What is kept counts against a limit on address space, where a fresh process would have room.
constexpr std::uintptr_t kLargestGrowthUnderLimit = 2U << 20;

constexpr std::uintptr_t kFirstPiece = 132U << 10;
constexpr int kReadWrite = PROT_READ | PROT_WRITE;

bool set_kernel_break(std::uintptr_t address) { return sys(SYS_brk, address) == static_cast<long>(address); }

}  // namespace

void Heap::remember(const Regions& regions) {
  largest_kept_growth_ = is_address_space_limited() ? kLargestGrowthUnderLimit : Sweeper::kLargest;
  first_break_ = break_ = static_cast<std::uintptr_t>(sys(SYS_brk, 0));
  kept_start_ = snapshot_end_ = reachable_end_ = mapped_end_ = page_ceiling(break_);
  const Region* const below = regions.containing(break_ - 1);
  unborn_ = below == nullptr || !below->heap;
  lowest_break_ = unborn_ || !below->tracked() ? break_ : below->start;
}

std::uintptr_t Heap::move_break(Snapshot& snapshot, std::uintptr_t wanted) {
  const std::uintptr_t end = page_ceiling(wanted);
  if (end == 0) return break_;
  if (wanted < lowest_break_) give_up();
  if (end > mapped_end_) {
    if (!set_kernel_break(end)) return break_;
    mapped_end_ = end;
    // A program that first calls malloc after the snapshot would grow the heap in every run. Until it has, it
    // holds no pointer there, so the least that malloc ever takes can safely join the snapshot.
    if (unborn_ && end - snapshot_end_ >= kFirstPiece &&
        sys(SYS_mprotect, snapshot_end_, kFirstPiece, PROT_READ) == 0) {
      reachable_end_ = snapshot_end_ += kFirstPiece;
    }
    unborn_ = false;
  }
  if (end < reachable_end_ && !shrink(end)) give_up();
  if (end > reachable_end_) {
    const std::uintptr_t regained = reachable_end_;
    if (!grow(snapshot, end)) give_up();
    zero_pages(regained, smaller(end, snapshot_end_));
  }
  return break_ = wanted;
}

bool Heap::grow(Snapshot& snapshot, std::uintptr_t end) {
  if (reachable_end_ < snapshot_end_) {
    if (!snapshot.protect_again(reachable_end_, smaller(end, snapshot_end_), kReadWrite)) return false;
    reachable_end_ = smaller(end, snapshot_end_);
  }
  if (end > reachable_end_ && sys(SYS_mprotect, reachable_end_, end - reachable_end_, kReadWrite) != 0)
    return false;
  reachable_end_ = end;
  return true;
}

bool Heap::shrink(std::uintptr_t end) {
  const std::uintptr_t growth_start = end > snapshot_end_ ? end : snapshot_end_;
  if (mapped_end_ > growth_start + largest_kept_growth_) {
    if (!set_kernel_break(growth_start)) return false;
    reachable_end_ = mapped_end_ = growth_start;
  } else if (reachable_end_ > growth_start && !sweeper_.clear({growth_start, reachable_end_})) {
    return false;
  }
  if (end < reachable_end_ && sys(SYS_mprotect, end, reachable_end_ - end, PROT_NONE) != 0) return false;
  reachable_end_ = end;
  return true;
}

bool Heap::undo(Snapshot& snapshot) {
  break_ = first_break_;
  if (reachable_end_ == snapshot_end_) return true;
  return reachable_end_ > snapshot_end_ ? shrink(snapshot_end_) : grow(snapshot, snapshot_end_);
}

}  // namespace beagle::runtime
