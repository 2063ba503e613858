#pragma once

#include <cstdint>

#include "llvm_mode/runtime/rewind/snapshot.h"

namespace beagle::runtime {

/// AddressSanitizer's allocator maps the same few pieces of its reserved space in every run. Mapping,
/// faulting in and unmapping them would cost more than the run, so they join the snapshot, as zeroes, while
/// runs keep asking for them.
class KeptMappings {
 public:
  /// Stands in for mapping writable zeroes over reserved space. Gives false to leave that to the kernel.
  [[nodiscard]] bool map(Snapshot& snapshot, std::uintptr_t start, std::uintptr_t end);
  /// Must come before any other change to reserved space.
  void make_way(Snapshot& snapshot, std::uintptr_t start, std::uintptr_t end);

  [[nodiscard]] bool contains(std::uintptr_t address) const;
  [[nodiscard]] bool end_run(Snapshot& snapshot);

 private:
  static constexpr std::uint32_t kCapacity = 256;

  struct Kept {
    std::uintptr_t start;
    std::uintptr_t end;
    /// 0 if this run has asked for it.
    std::uint32_t idle_runs;
  };

  bool drop(Snapshot& snapshot, std::uint32_t index);

  std::uint32_t count_;
  Kept kept_[kCapacity];
};

/// Puts a range back to being reserved space.
bool reserve_again(std::uintptr_t start, std::uintptr_t end);

}  // namespace beagle::runtime
