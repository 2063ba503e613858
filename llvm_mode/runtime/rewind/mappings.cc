#include "llvm_mode/runtime/rewind/mappings.h"

#include <sys/mman.h>

#include <cerrno>

#include "llvm_mode/runtime/rewind/digest.h"
#include "llvm_mode/runtime/rewind/snapshot.h"
#include "llvm_mode/runtime/system.h"

namespace beagle::runtime {
namespace {

constexpr int kReadWrite = PROT_READ | PROT_WRITE;
constexpr int kZeroes = MAP_PRIVATE | MAP_ANONYMOUS;

/// For a call whose first two arguments are an address and a size.
std::uintptr_t end_of(const Call& call) { return page_ceiling(call.word(0) + call.word(1)); }
Range range_of(const Call& call) { return {call.word(0), end_of(call)}; }

/// Stands in for replacing or discarding pages of the snapshot, which is how sanitizers clear their shadow.
void discard(const Call& call) {
  constexpr std::uintptr_t kLargest = 4U << 20;
  if (call.word(1) > kLargest) give_up();
  zero_pages(call.word(0), end_of(call));
}

}  // namespace

void Mappings::remember(const Regions& regions, std::uintptr_t own_memory) {
  address_space_is_limited_ = is_address_space_limited();
  parking_ = find_parking(regions, own_memory);
  absences_.use(spares_.use(parking_));
}

Mappings::Ground Mappings::ground_of(const Regions& regions, const Call& call) const {
  const std::uintptr_t start = call.word(0);
  const std::uintptr_t end = end_of(call);
  if (start != page_floor(start) || end <= start) return Ground::kOther;
  if (parking_.overlaps({start, end})) give_up();
  if (absences_.first_present(regions, {start, end}).empty()) return Ground::kHole;
  const Region* region = regions.overlapping(start, end);
  if (start < region->start || absences_.overlap({start, end})) return Ground::kOther;
  if (region->reserved() && end <= region->end) return Ground::kReserved;
  // A sanitizer's shadow is many regions, end to end.
  for (; region->tracked() && region->anonymous && region->protection == kReadWrite; ++region) {
    if (end <= region->end) return Ground::kAnonymousData;
    if (region + 1 == regions.end() || region[1].start != region->end) break;
  }
  return Ground::kOther;
}

void Mappings::vacate(const Regions& regions, Snapshot& snapshot, Range range, bool leave_copy) {
  for (Range part; !(part = absences_.first_present(regions, range)).empty(); range.start = part.end) {
    const Region& region = *regions.containing(part.start);
    // Shared memory that can be written may be the runtime's.
    if ((region.shared && (region.protection & PROT_WRITE) != 0) || has_changed(part.start, part.end))
      give_up();
    need_room();
    kept_.make_way(snapshot, part.start, part.end);
    const std::uintptr_t parked_at = absences_.add(part);
    if (!leave_copy) continue;
    if (failed(sys(SYS_mmap, part.start, part.size(), kReadWrite, kZeroes | MAP_FIXED, -1, 0))) give_up();
    record(part.start, part.size(), false);
    copy_bytes(pointer(part.start), pointer(parked_at), part.size());
  }
}

long Mappings::map_block(const Call& call) {
  const std::uintptr_t woken = spares_.wake(history_, page_ceiling(call.word(1)));
  const long address = woken != 0 ? static_cast<long>(woken) : make(call);
  if (failed(address)) return address;
  record(static_cast<std::uintptr_t>(address), call.word(1), false);
  Change& change = changes_[count_ - 1];
  if (woken == 0 && !spares_.fill({change.start, change.end})) give_up();
  change.reusable = true;
  return address;
}

long Mappings::map_file(const Call& call, std::uint64_t key) {
  const std::uintptr_t woken = files_.wake(key, call);
  const long address = woken != 0 ? static_cast<long>(woken) : make(call);
  if (failed(address)) return address;
  record(static_cast<std::uintptr_t>(address), call.word(1), false);
  if (woken == 0) files_.adopt(key, call, static_cast<std::uintptr_t>(address));
  return address;
}

void Mappings::will_alter(const Call& call) {
  files_.will_alter(range_of(call));
  for (std::uint32_t index = 0; index < count_; ++index) {
    if (changes_[index].start < end_of(call) && changes_[index].end > call.word(0))
      changes_[index].reusable = false;
  }
}

bool Mappings::release(const Change& change) {
  if (change.reserved) return reserve_again(change.start, change.end);
  if (change.reusable && spares_.keep({change.start, change.end}, change.history)) return true;
  if (files_.keep({change.start, change.end})) return true;
  if (!change.reusable) make_way();  // A spare may rest in a part of it that the run has unmapped.
  files_.will_alter({change.start, change.end});
  return sys(SYS_munmap, change.start, change.end - change.start) == 0;
}

long Mappings::map(const Regions& regions, Snapshot& snapshot, const Call& call) {
  need_room();
  const int flags = call.integer(3);
  if ((flags & MAP_GROWSDOWN) != 0) give_up();
  const Ground ground = (flags & MAP_FIXED) != 0 ? ground_of(regions, call) : Ground::kHole;
  const bool wants_zeroes = (flags & (MAP_TYPE | MAP_ANONYMOUS)) == kZeroes && call.integer(2) == kReadWrite;
  if (ground == Ground::kAnonymousData && wants_zeroes) {
    discard(call);
    return call[0];
  }
  // Spares would count against a limit on address space.
  if (flags == kZeroes && wants_zeroes && call[0] == 0 && SpareBlocks::suits(call.word(1)) &&
      !address_space_is_limited_) {
    return map_block(call);
  }
  const std::uint64_t key = address_space_is_limited_ ? 0 : SpareFiles::key_of(call, history_);
  if (key != 0) return map_file(call, key);
  if ((flags & MAP_FIXED) != 0 && files_.map_segment(call, range_of(call))) return call[0];
  if (call[0] != 0) will_alter(call);
  if (ground == Ground::kReserved) {
    const std::uintptr_t start = call.word(0);
    if (wants_zeroes && !has_changed(start, end_of(call)) && kept_.map(snapshot, start, end_of(call)))
      return call[0];
    kept_.make_way(snapshot, start, end_of(call));
  } else if (ground != Ground::kHole) {
    give_up();
  }
  const long address = make(call);
  if (!failed(address))
    record(static_cast<std::uintptr_t>(address), call.word(1), ground == Ground::kReserved);
  return address;
}

long Mappings::unmap(const Regions& regions, Snapshot& snapshot, const Call& call) {
  if (call.word(0) != page_floor(call.word(0)) || end_of(call) <= call.word(0)) return -EINVAL;
  for (std::uint32_t index = count_; index-- > 0;) {
    const Change change = changes_[index];
    if (!change.reusable || change.start != call.word(0) || change.end != end_of(call)) continue;
    changes_[index] = changes_[--count_];
    add_to_history(change.start, change.end - change.start, false);
    return release(change) ? 0 : -EINVAL;
  }
  if (!files_.keep(range_of(call))) {
    if (ground_of(regions, call) != Ground::kHole) vacate(regions, snapshot, range_of(call), false);
    will_alter(call);
    if (make(call) != 0) give_up();
  }
  forget(call.word(0), call.word(1));
  return 0;
}

long Mappings::remap(const Regions& regions, Snapshot& snapshot, const Call& call) {
  if ((call.integer(3) & ~MREMAP_MAYMOVE) != 0) give_up();
  const Ground ground = ground_of(regions, call);
  if (ground == Ground::kAnonymousData) {
    vacate(regions, snapshot, range_of(call), true);
  } else if (ground != Ground::kHole) {
    give_up();
  }
  need_room();
  will_alter(call);
  const long address = make(call);
  if (failed(address)) return address;
  forget(call.word(0), call.word(1));
  record(static_cast<std::uintptr_t>(address), call.word(2), false);
  return address;
}

void Mappings::make_way() {
  spares_.make_way();
  files_.make_way();
}

long Mappings::make(const Call& call) {
  make_way();
  const long result = call.make();
  // What waits in parking counts against a limit on address space, where a fresh process would have room.
  if (result == -ENOMEM && address_space_is_limited_ && absences_.any()) give_up();
  return result;
}

long Mappings::protect(const Regions& regions, Snapshot& snapshot, const Call& call) {
  need_room();
  const Ground ground = ground_of(regions, call);
  if (ground == Ground::kReserved) {
    kept_.make_way(snapshot, call.word(0), end_of(call));
    record(call.word(0), call.word(1), true);
    return make(call);
  }
  if ((call.integer(2) & PROT_WRITE) == 0 && files_.holds(range_of(call))) return call.make();
  will_alter(call);
  // Only what this run mapped: a hole may also be where the heap or the stack has grown.
  for (std::uint32_t index = 0; ground == Ground::kHole && index < count_; ++index) {
    const Change& change = changes_[index];
    if (call.word(0) >= change.start && call.word(0) + call.word(1) <= change.end) return make(call);
  }
  give_up();
}

long Mappings::advise(const Regions& regions, const Call& call) {
  switch (call.integer(2)) {
    case MADV_NORMAL:
    case MADV_RANDOM:
    case MADV_SEQUENTIAL:
    case MADV_WILLNEED:
    case MADV_HUGEPAGE:
    case MADV_NOHUGEPAGE:
    case MADV_DONTDUMP:
    case MADV_DODUMP:
    case MADV_FREE:
      return 0;  // The kernel is free to ignore these too.
    case MADV_DONTNEED:
      break;
    default:
      give_up();
  }
  const Ground ground = ground_of(regions, call);
  if (ground == Ground::kOther) give_up();
  if (ground != Ground::kAnonymousData) return make(call);
  discard(call);
  return 0;
}

bool Mappings::undo(Snapshot& snapshot) {
  while (count_ > 0) {
    if (!release(changes_[--count_])) return false;
  }
  history_ = 0;
  if (absences_.any()) make_way();
  return absences_.undo() && kept_.end_run(snapshot);
}

bool Mappings::has_changed(std::uintptr_t start, std::uintptr_t end) const {
  for (std::uint32_t index = 0; index < count_; ++index) {
    if (changes_[index].start < end && changes_[index].end > start) return true;
  }
  return false;
}

void Mappings::add_to_history(std::uintptr_t start, std::uintptr_t size, bool mapped) {
  history_ = digest_of(history_, start, page_ceiling(size) | (mapped ? 1U : 0U));
}

void Mappings::need_room() const {
  if (count_ == kCapacity) give_up();
}

void Mappings::record(std::uintptr_t start, std::uintptr_t size, bool reserved) {
  changes_[count_++] = {start, page_ceiling(start + size), reserved, false, history_};
  if (!reserved) add_to_history(start, size, true);
  if (parking_.overlaps({start, start + size})) exit_process(1);  // Parking there would destroy it.
}

// A mapping that was only partly removed stays listed whole: unmapping a hole does no harm.
void Mappings::forget(std::uintptr_t start, std::uintptr_t size) {
  add_to_history(start, size, false);
  const std::uintptr_t end = page_ceiling(start + size);
  for (std::uint32_t index = count_; index-- > 0;) {
    if (changes_[index].start >= start && changes_[index].end <= end) changes_[index] = changes_[--count_];
  }
}

}  // namespace beagle::runtime
