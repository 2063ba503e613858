#include "llvm_mode/runtime/rewind/spare_files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <ctime>

#include "llvm_mode/runtime/rewind/digest.h"
#include "llvm_mode/runtime/system.h"

namespace beagle::runtime {
namespace {

/// The kernel ignores this flag. Only a loader passes it, and a loader always maps the same segments of the
/// same file before it uses any. So a woken library may hold last run's segments until it is asked for them.
constexpr int kByLoader = MAP_DENYWRITE;

/// Reading a larger segment again would cost more than the faults on the few pages that are used.
constexpr std::uintptr_t kLargestRefill = 128U << 10;

/// A file that changed more lately could change again and keep its time stamp.
constexpr long kSettledSeconds = 2;

std::uint64_t digest_of_call(const Call& call) {
  return digest_of(1, call[0], call[1], call.integer(2), call.integer(3), call[5]);
}

bool writes(const Call& call) { return (call.integer(2) & PROT_WRITE) != 0; }

bool is_anonymous(const Call& call) { return (call.integer(3) & MAP_ANONYMOUS) != 0; }

/// Makes a segment that the same call once mapped what a new one would be.
bool renew(const Call& call, Range range) {
  if (writes(call) && range.size() > kLargestRefill) return !failed(call.make());
  if (sys(SYS_mprotect, range.start, range.size(), call.integer(2)) != 0) return false;
  if (!writes(call)) return true;
  const long size = is_anonymous(call) ? 0 : sys(SYS_pread64, call[4], range.start, range.size(), call[5]);
  if (failed(size)) return false;
  const std::uintptr_t rest = range.start + static_cast<std::uintptr_t>(size);
  zero_bytes(pointer(rest), range.end - rest);
  return true;
}

}  // namespace

std::uint64_t SpareFiles::key_of(const Call& call, std::uint64_t history) {
  const int flags = call.integer(3) & ~kByLoader;
  if (call[0] != 0 || writes(call) || (flags != MAP_PRIVATE && flags != MAP_SHARED)) return 0;
  struct stat status;
  timespec now;
  if (sys(SYS_fstat, call[4], &status) != 0 || !S_ISREG(status.st_mode) ||
      sys(SYS_clock_gettime, CLOCK_REALTIME, &now) != 0 ||
      now.tv_sec - status.st_ctim.tv_sec < kSettledSeconds) {
    return 0;
  }
  // How the file was opened decides what may be done with the mapping.
  return digest_of(history, digest_of_call(call), sys(SYS_fcntl, call[4], F_GETFL), status.st_dev,
                   status.st_ino, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

std::uintptr_t SpareFiles::wake(std::uint64_t key, const Call& call) {
  for (std::uint32_t index = 0; index < count_; ++index) {
    Spare& spare = spares_[index];
    if (!spare.rests || spare.key != key) continue;
    if (sys(SYS_mprotect, spare.range.start, spare.range.size(), call.integer(2)) != 0) return 0;
    spare.rests = false;
    spare.fd = call.integer(4);
    spare.asked = 0;
    spare.reached = 0;
    return spare.range.start;
  }
  return 0;
}

void SpareFiles::adopt(std::uint64_t key, const Call& call, std::uintptr_t address) {
  if (count_ == kCapacity) return;
  Spare& spare = spares_[count_++];
  zero_bytes(&spare, sizeof spare);
  spare.key = key;
  spare.range = {address, page_ceiling(address + call.word(1))};
  spare.is_library = (call.integer(3) & kByLoader) != 0;
  spare.fd = call.integer(4);
}

bool SpareFiles::map_segment(const Call& call, Range range) {
  Spare* const spare = awake_around(range);
  if (spare == nullptr || !spare->is_library) return false;
  const bool is_own = is_anonymous(call) || call.integer(4) == spare->fd;
  if (spare->asked == spare->segment_count) {
    // Segments that overlap could not be renewed one by one.
    if (!is_own || (call.integer(3) & MAP_TYPE) != MAP_PRIVATE || range.start < spare->reached ||
        spare->segment_count == kMaxSegments || failed(call.make())) {
      return false;
    }
    spare->segments[spare->segment_count++] = digest_of_call(call);
  } else if (!is_own || spare->segments[spare->asked] != digest_of_call(call) || !renew(call, range)) {
    drop(*spare);
    give_up();
  }
  ++spare->asked;
  spare->reached = range.end;
  return true;
}

void SpareFiles::will_alter(Range range) {
  for (std::uint32_t index = count_; index-- > 0;) {
    if (!spares_[index].rests && spares_[index].range.overlaps(range)) drop(spares_[index]);
  }
}

bool SpareFiles::keep(Range range) {
  Spare* const spare = awake_around(range);
  if (spare == nullptr || spare->range.size() != range.size()) return false;
  spare->rests = sys(SYS_mprotect, range.start, range.size(), PROT_NONE) == 0;
  return spare->rests;
}

void SpareFiles::make_way() {
  for (std::uint32_t index = count_; index-- > 0;) {
    Spare& spare = spares_[index];
    if (!spare.rests) continue;
    if (sys(SYS_munmap, spare.range.start, spare.range.size()) != 0) exit_process(1);
    drop(spare);
  }
}

SpareFiles::Spare* SpareFiles::awake_around(Range range) {
  for (std::uint32_t index = 0; index < count_; ++index) {
    Spare& spare = spares_[index];
    if (!spare.rests && !range.empty() && spare.range.start <= range.start && range.end <= spare.range.end)
      return &spare;
  }
  return nullptr;
}

void SpareFiles::drop(Spare& spare) {
  if (&spare != &spares_[--count_]) copy_bytes(&spare, &spares_[count_], sizeof spare);
}

}  // namespace beagle::runtime
