#include "llvm_mode/runtime/rewind/absences.h"

#include <sys/mman.h>

#include <cerrno>

#include "llvm_mode/runtime/rewind/run.h"

namespace beagle::runtime {
namespace {

/// Before Linux 6.17 one call moves only one mapping, and each page that the snapshot has opened is another.
bool move_pages(std::uintptr_t from, std::uintptr_t to, std::uintptr_t size) {
  for (std::uintptr_t done = 0, step = size; done < size;) {
    const long result = sys(SYS_mremap, from + done, step, step, MREMAP_MAYMOVE | MREMAP_FIXED, to + done);
    if (!failed(result)) {
      done += step;
      step = smaller(2 * step, size - done);
    } else if (result == -EFAULT && step > kPageSize) {
      step = page_ceiling(step / 2);
    } else {
      return false;
    }
  }
  return true;
}

}  // namespace

bool Absences::overlap(Range range) const {
  for (std::uint32_t index = 0; index < count_; ++index) {
    if (absences_[index].home.overlaps(range)) return true;
  }
  return false;
}

Range Absences::first_present(const Regions& regions, Range range) const {
  while (!range.empty()) {
    const Region* const region = regions.overlapping(range.start, range.end);
    if (region == nullptr) break;
    if (range.start < region->start) range.start = region->start;
    Range part{range.start, smaller(range.end, region->end)};
    for (std::uint32_t index = 0; index < count_ && !part.empty(); ++index) {
      const Range absent = absences_[index].home;
      if (!absent.overlaps(part)) continue;
      part.end = absent.start;
      if (part.empty()) range.start = absent.end;
    }
    if (!part.empty()) return part;
  }
  return {};
}

std::uintptr_t Absences::add(Range part) {
  if (count_ == kCapacity || part.size() > parking_.size() - used_) give_up();
  const std::uintptr_t parked_at = parking_.start + used_;
  if (!move_pages(part.start, parked_at, part.size())) {
    broken_ = true;
    give_up();
  }
  used_ += part.size();
  absences_[count_++] = {part, parked_at};
  return parked_at;
}

bool Absences::undo() {
  for (used_ = 0; count_ > 0 && !broken_;) {
    const Absence& absence = absences_[--count_];
    broken_ = !move_pages(absence.parked_at, absence.home.start, absence.home.size());
  }
  return !broken_;
}

}  // namespace beagle::runtime
