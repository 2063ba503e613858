#pragma once

#include <cstdint>

#include "llvm_mode/runtime/rewind/parking.h"
#include "llvm_mode/runtime/rewind/regions.h"

namespace beagle::runtime {

/// The parts of the snapshot that this run has unmapped. They wait in parking, with their contents and
/// protections, until the run ends.
class Absences {
 public:
  void use(Range parking) { parking_ = parking; }

  [[nodiscard]] bool any() const { return count_ > 0; }
  [[nodiscard]] bool overlap(Range range) const;
  /// The lowest part of `range` that the snapshot has and this run has not unmapped. It lies in one region.
  [[nodiscard]] Range first_present(const Regions& regions, Range range) const;

  /// Stands in for unmapping such a part, and gives its address in parking.
  std::uintptr_t add(Range part);
  /// Replaces whatever has been mapped in their places.
  [[nodiscard]] bool undo();

 private:
  static constexpr std::uint32_t kCapacity = 256;

  struct Absence {
    Range home;
    std::uintptr_t parked_at;
  };

  Range parking_;
  std::uintptr_t used_;
  /// A move failed half-way.
  bool broken_;
  std::uint32_t count_;
  Absence absences_[kCapacity];
};

}  // namespace beagle::runtime
