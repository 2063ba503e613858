#include "llvm_mode/runtime/rewind/kept_mappings.h"

#include <sys/mman.h>

#include "llvm_mode/runtime/rewind/run.h"

namespace beagle::runtime {
namespace {

constexpr int kFixedZeroes = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
constexpr std::uintptr_t kLargest = 1U << 20;

/// Short, since a wild access to a piece that this run has not asked for would crash a fresh process.
constexpr std::uint32_t kIdleRunsBeforeDropping = 32;

}  // namespace

bool reserve_again(std::uintptr_t start, std::uintptr_t end) {
  return !failed(sys(SYS_mmap, start, end - start, PROT_NONE, kFixedZeroes | MAP_NORESERVE, -1, 0));
}

bool KeptMappings::map(Snapshot& snapshot, std::uintptr_t start, std::uintptr_t end) {
  for (std::uint32_t index = 0; index < count_; ++index) {
    Kept& kept = kept_[index];
    if (kept.start != start || kept.end != end) continue;
    if (kept.idle_runs == 0) zero_pages(start, end);
    kept.idle_runs = 0;
    return true;
  }
  if (count_ == kCapacity || end - start > kLargest) return false;
  make_way(snapshot, start, end);
  if (failed(sys(SYS_mmap, start, end - start, PROT_READ, kFixedZeroes, -1, 0))) return false;
  kept_[count_++] = {start, end, 0};
  return true;
}

void KeptMappings::make_way(Snapshot& snapshot, std::uintptr_t start, std::uintptr_t end) {
  for (std::uint32_t index = count_; index-- > 0;) {
    const Kept& kept = kept_[index];
    if (kept.start < end && kept.end > start && (kept.idle_runs == 0 || !drop(snapshot, index))) give_up();
  }
}

bool KeptMappings::contains(std::uintptr_t address) const {
  for (std::uint32_t index = 0; index < count_; ++index) {
    if (address >= kept_[index].start && address < kept_[index].end) return true;
  }
  return false;
}

bool KeptMappings::end_run(Snapshot& snapshot) {
  for (std::uint32_t index = count_; index-- > 0;) {
    if (++kept_[index].idle_runs > kIdleRunsBeforeDropping && !drop(snapshot, index)) return false;
  }
  return true;
}

bool KeptMappings::drop(Snapshot& snapshot, std::uint32_t index) {
  const Kept& kept = kept_[index];
  if (!reserve_again(kept.start, kept.end)) return false;
  snapshot.forget(kept.start, kept.end);
  kept_[index] = kept_[--count_];
  return true;
}

}  // namespace beagle::runtime
