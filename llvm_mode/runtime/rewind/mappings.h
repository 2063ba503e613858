#pragma once

#include <cstdint>

#include "llvm_mode/runtime/rewind/absences.h"
#include "llvm_mode/runtime/rewind/kept_mappings.h"
#include "llvm_mode/runtime/rewind/regions.h"
#include "llvm_mode/runtime/rewind/run.h"
#include "llvm_mode/runtime/rewind/spare_blocks.h"
#include "llvm_mode/runtime/rewind/spare_files.h"

namespace beagle::runtime {

/// A run's changes to the address space. Each function stands in for one system call after the snapshot, and
/// gives up on a change that it could not undo. The kernel chooses every address, and sees the same holes as
/// in a fresh process.
class Mappings {
 public:
  void remember(const Regions& regions, std::uintptr_t own_memory);

  /// Needs a real descriptor in the call.
  [[nodiscard]] long map(const Regions& regions, Snapshot& snapshot, const Call& call);
  [[nodiscard]] long unmap(const Regions& regions, Snapshot& snapshot, const Call& call);
  [[nodiscard]] long remap(const Regions& regions, Snapshot& snapshot, const Call& call);
  [[nodiscard]] long protect(const Regions& regions, Snapshot& snapshot, const Call& call);
  [[nodiscard]] long advise(const Regions& regions, const Call& call);

  /// Whether the snapshot has gained this address since it was taken.
  [[nodiscard]] bool is_kept(std::uintptr_t address) const { return kept_.contains(address); }
  /// Whether this run has unmapped what the snapshot has at this address.
  [[nodiscard]] bool is_absent(std::uintptr_t address) const {
    return absences_.overlap({address, address + 1});
  }

  [[nodiscard]] bool undo(Snapshot& snapshot);

 private:
  static constexpr std::uint32_t kCapacity = 1024;

  struct Change {
    std::uintptr_t start;
    std::uintptr_t end;
    /// At the snapshot this was reserved space, and not a hole.
    bool reserved;
    /// It is still one block of writable memory, and can become a spare.
    bool reusable;
    /// history_ as it was before it was mapped.
    std::uint64_t history;
  };

  /// What a range of addresses holds of the snapshot.
  enum class Ground : std::uint8_t { kHole, kReserved, kAnonymousData, kOther };

  [[nodiscard]] Ground ground_of(const Regions& regions, const Call& call) const;
  /// Takes the snapshot's parts of the range away. With `leave_copy`, the run gets its own in their place.
  void vacate(const Regions& regions, Snapshot& snapshot, Range range, bool leave_copy);
  [[nodiscard]] long map_block(const Call& call);
  [[nodiscard]] long map_file(const Call& call, std::uint64_t key);
  void make_way();
  /// Passes a call to the kernel, once it will see what it would in a fresh process.
  [[nodiscard]] long make(const Call& call);
  [[nodiscard]] bool release(const Change& change);
  /// Must come before the kernel changes any part of the range.
  void will_alter(const Call& call);
  void add_to_history(std::uintptr_t start, std::uintptr_t size, bool mapped);
  void need_room() const;
  [[nodiscard]] bool has_changed(std::uintptr_t start, std::uintptr_t end) const;
  void record(std::uintptr_t start, std::uintptr_t size, bool reserved);
  void forget(std::uintptr_t start, std::uintptr_t size);

  KeptMappings kept_;
  SpareBlocks spares_;
  SpareFiles files_;
  Absences absences_;
  Range parking_;
  /// A digest of the holes that this run has filled and made, which decide where the kernel maps next.
  std::uint64_t history_;
  bool address_space_is_limited_;
  std::uint32_t count_;
  Change changes_[kCapacity];
};

}  // namespace beagle::runtime
