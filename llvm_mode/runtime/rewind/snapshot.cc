#include "llvm_mode/runtime/rewind/snapshot.h"

#include <sys/mman.h>

#include "llvm_mode/runtime/rewind/page_copy.h"

extern "C" [[gnu::weak, gnu::visibility("default")]] const std::ptrdiff_t __rseq_offset;

namespace beagle::runtime {
namespace {

/// Checking an idle page this often costs about as much as closing it and opening it again.
constexpr std::uint16_t kIdleRunsBeforeClosing = 128;

/// Opening more would take so long that the run might be mistaken for a hang. The pages stay open, so a
/// program that always needs them gets there in a few runs.
constexpr std::uint32_t kMaxOpenedInRun = 1024;

bool is_zero(std::uintptr_t page) {
  const auto* const words = pointer<const std::uint64_t>(page);
  for (std::size_t at = 0; at < kPageSize / sizeof *words; at += 4) {
    if ((words[at] | words[at + 1] | words[at + 2] | words[at + 3]) != 0) return false;
  }
  return true;
}

/// The kernel writes to the thread's restartable-sequence area whenever it likes, and kills if it cannot.
std::uintptr_t page_written_by_kernel(std::uintptr_t thread) {
  return page_floor(thread + static_cast<std::uintptr_t>(&__rseq_offset != nullptr ? __rseq_offset : 0));
}

bool forbid_writes(std::uintptr_t start, std::uintptr_t end, int protection) {
  return start >= end || sys(SYS_mprotect, start, end - start, protection & ~PROT_WRITE) == 0;
}

}  // namespace

bool Snapshot::take(const Regions& regions, std::uintptr_t thread_pointer) {
  pinned_page_ = page_written_by_kernel(thread_pointer);
  for (const Region& region : regions) {
    if (!region.tracked()) continue;
    std::uintptr_t start = region.start;
    if (pinned_page_ >= region.start && pinned_page_ < region.end) {
      save(pinned_page_, region.protection);
      if (!forbid_writes(start, pinned_page_, region.protection)) return false;
      start = pinned_page_ + kPageSize;
    }
    if (!forbid_writes(start, region.end, region.protection)) return false;
  }
  return true;
}

bool Snapshot::open_page(std::uintptr_t address, int protection) {
  if (count_ == kCapacity || ++opened_in_run_ > kMaxOpenedInRun) return false;
  if (sys(SYS_mprotect, page_floor(address), kPageSize, protection) != 0) return false;
  save(page_floor(address), protection);
  return true;
}

void Snapshot::forget(std::uintptr_t start, std::uintptr_t end) {
  for (std::uint32_t index = count_; index-- > 0;) {
    if (address_of(pages_[index].address) - start < end - start) remove(pages_[index]);
  }
}

bool Snapshot::protect_again(std::uintptr_t start, std::uintptr_t end, int protection) {
  if (!forbid_writes(start, end, protection)) return false;
  for (std::uint32_t index = 0; index < count_; ++index) {
    const std::uintptr_t page = address_of(pages_[index].address);
    if (page - start < end - start && sys(SYS_mprotect, page, kPageSize, protection) != 0) return false;
  }
  return true;
}

void Snapshot::save(std::uintptr_t page, int protection) {
  Page& entry = pages_[count_];
  if (entry.slot == nullptr) entry.slot = pool_[count_];
  ++count_;
  entry.address = pointer(page);
  entry.protection = static_cast<std::uint16_t>(protection);
  entry.idle_runs = 0;
  // Most written pages start out zero, and one copy of that stays in the first-level cache.
  entry.original = is_zero(page) ? zero_page_ : entry.slot;
  if (entry.original == entry.slot) copy_bytes(entry.slot, entry.address, kPageSize);
}

void Snapshot::restore() {
  opened_in_run_ = 0;
  for (std::uint32_t index = 0; index < count_;) {
    Page& page = pages_[index];
    page.idle_runs = restore_page(page.address, page.original) ? 0 : page.idle_runs + 1;
    if (page.idle_runs < kIdleRunsBeforeClosing || !close_page(page)) ++index;
  }
}

bool Snapshot::close_page(Page& page) {
  page.idle_runs = 0;
  const std::uintptr_t start = address_of(page.address);
  if (start == pinned_page_ || !forbid_writes(start, start + kPageSize, page.protection)) return false;
  remove(page);
  return true;
}

void Snapshot::remove(Page& page) {
  Page& last = pages_[--count_];
  std::uint8_t* const freed = page.slot;
  page = last;
  last.slot = freed;
}

void prepare_for_kernel(std::uintptr_t start, std::size_t size) {
  if (start == 0) return;
  for (std::uintptr_t at = start; at - start < size; at = page_floor(at) + kPageSize) {
    asm volatile("orb $0, %0" : "+m"(*pointer(at)) : : "cc");
  }
}

void zero_pages(std::uintptr_t start, std::uintptr_t end) {
  for (std::uintptr_t page = start; page < end; page += kPageSize) {
    if (!is_zero(page)) zero_bytes(pointer(page), kPageSize);
  }
}

}  // namespace beagle::runtime
