#include "llvm_mode/runtime/rewind/heap.h"

#include <sys/mman.h>

#include "llvm_mode/runtime/rewind/run.h"
#include "llvm_mode/runtime/rewind/snapshot.h"
#include "llvm_mode/runtime/system.h"

namespace beagle::runtime {
namespace {

/// A run that grows the heap further has probably touched little of it, so zeroing it all would not pay.
constexpr std::uintptr_t kLargestKeptGrowth = 2U << 20;

constexpr std::uintptr_t kFirstPiece = 132U << 10;

bool set_kernel_break(std::uintptr_t address) { return sys(SYS_brk, address) == static_cast<long>(address); }

}  // namespace

void Heap::remember(const Regions& regions) {
  first_break_ = break_ = static_cast<std::uintptr_t>(sys(SYS_brk, 0));
  kept_start_ = highest_end_ = snapshot_end_ = reachable_end_ = mapped_end_ = page_ceiling(break_);
  const Region* const below = regions.containing(break_ - 1);
  unborn_ = below == nullptr || !below->heap;
}

std::uintptr_t Heap::move_break(std::uintptr_t wanted) {
  const std::uintptr_t end = page_ceiling(wanted);
  if (end == 0) return break_;
  // It would have the rest of the first piece within reach.
  if (highest_end_ == kept_start_ && end > kept_start_ && end < snapshot_end_) give_up();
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
  // Memory that this run gave back and now takes again.
  zero_pages(page_ceiling(break_), smaller(end, highest_end_));
  if (end > highest_end_) highest_end_ = end;
  if (end > reachable_end_) {
    if (sys(SYS_mprotect, reachable_end_, end - reachable_end_, PROT_READ | PROT_WRITE) != 0) return break_;
    reachable_end_ = end;
  }
  return break_ = wanted;
}

bool Heap::undo() {
  break_ = first_break_;
  highest_end_ = kept_start_;
  const std::uintptr_t growth = reachable_end_ - snapshot_end_;
  if (growth == 0) return true;
  reachable_end_ = snapshot_end_;
  if (growth > kLargestKeptGrowth) return set_kernel_break(mapped_end_ = snapshot_end_);
  zero_bytes(pointer(snapshot_end_), growth);
  return sys(SYS_mprotect, snapshot_end_, growth, PROT_NONE) == 0;
}

}  // namespace beagle::runtime
