#pragma once

#include <cstdint>

#include "llvm_mode/runtime/rewind/regions.h"

namespace beagle::runtime {

/// A trapped system call costs a signal, which is more than many whole runs. So a syscall instruction that
/// has trapped once is replaced by a jump to the runtime, where the code around it makes that certainly safe.
/// The rest go on trapping, and behave the same.
class Patcher {
 public:
  /// `resume` is the address after the syscall instruction. Returns where the trapped call must go on.
  [[nodiscard]] std::uintptr_t patch(const Regions& regions, std::uintptr_t resume, long number);

 private:
  /// Room for stubs within a 32-bit jump of some code.
  struct StubArea {
    std::uintptr_t start;
    std::uint32_t used;
  };
  static constexpr std::uint32_t kMaxAreas = 8;

  StubArea* area_near(std::uintptr_t address);

  /// Where calls end that cannot be patched, by a hash: finding that out takes longer than a trap.
  std::uintptr_t hopeless_[61];
  std::uint32_t area_count_;
  StubArea areas_[kMaxAreas];
  /// The kernel refuses to let code be changed.
  bool refused_;
};

}  // namespace beagle::runtime
