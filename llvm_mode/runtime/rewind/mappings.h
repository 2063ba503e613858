#pragma once

#include <cstdint>

#include "llvm_mode/runtime/rewind/regions.h"
#include "llvm_mode/runtime/rewind/run.h"

namespace beagle::runtime {

/// A run's changes to the address space. Each function stands in for one system call after the snapshot, and
/// gives up on a change that it could not undo.
class Mappings {
 public:
  /// Needs a real descriptor in the call.
  [[nodiscard]] long map(const Regions& regions, const Call& call);
  [[nodiscard]] long unmap(const Regions& regions, const Call& call);
  [[nodiscard]] long remap(const Regions& regions, const Call& call);
  [[nodiscard]] long protect(const Regions& regions, const Call& call);
  [[nodiscard]] static long advise(const Regions& regions, const Call& call);

  [[nodiscard]] bool undo();

 private:
  static constexpr std::uint32_t kCapacity = 1024;

  struct Change {
    std::uintptr_t start;
    std::uintptr_t end;
    /// At the snapshot this was reserved space, and not a hole.
    bool reserved;
  };

  void need_room() const;
  void record(std::uintptr_t start, std::uintptr_t size, bool reserved);
  void forget(std::uintptr_t start, std::uintptr_t size);

  std::uint32_t count_;
  Change changes_[kCapacity];
};

}  // namespace beagle::runtime
