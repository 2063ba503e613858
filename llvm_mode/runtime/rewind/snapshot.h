#pragma once

#include <cstddef>
#include <cstdint>

#include "llvm_mode/runtime/rewind/regions.h"
#include "llvm_mode/runtime/system.h"

namespace beagle::runtime {

/// The contents of the program's memory, at a cost that depends on what runs write and not on its size.
///
/// All of it is made read-only. The first write to a page faults, which saves the page and opens it. It then
/// stays open, since the next run will probably write to it too, and is compared and restored after each run.
class Snapshot {
 public:
  [[nodiscard]] bool take(const Regions& regions, std::uintptr_t thread_pointer);

  /// For the first write to `address`. Gives false if the run has written to too many pages.
  [[nodiscard]] bool open_page(std::uintptr_t address, int protection);
  /// For a range that is no longer mapped.
  void forget(std::uintptr_t start, std::uintptr_t end);
  /// For a range that has been out of reach, and whose pages had this protection at the snapshot.
  [[nodiscard]] bool protect_again(std::uintptr_t start, std::uintptr_t end, int protection);

  void restore();

 private:
  /// A program that keeps writing to more than these 256 MB is better off with fork.
  static constexpr std::uint32_t kCapacity = 1U << 16;

  struct Page {
    std::uint8_t* address;
    const std::uint8_t* original;
    /// A place in pool_, which stays with the entry when the page is closed.
    std::uint8_t* slot;
    std::uint16_t protection;
    std::uint16_t idle_runs;
  };

  void save(std::uintptr_t page, int protection);
  bool close_page(Page& page);
  void remove(Page& page);

  std::uintptr_t pinned_page_;
  std::uint32_t count_;
  std::uint32_t opened_in_run_;
  Page pages_[kCapacity];
  alignas(kPageSize) std::uint8_t zero_page_[kPageSize];
  std::uint8_t pool_[kCapacity][kPageSize];
};

/// Opens the pages of a buffer that the kernel is about to fill: its own writes fail instead of faulting.
void prepare_for_kernel(std::uintptr_t start, std::size_t size);

/// Zeroes whole pages, without opening those that are zero already.
void zero_pages(std::uintptr_t start, std::uintptr_t end);

}  // namespace beagle::runtime
