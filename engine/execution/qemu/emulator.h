#pragma once

#include <chrono>
#include <filesystem>
#include <vector>

#include "base/shared_memory.h"
#include "base/unique_fd.h"
#include "engine/execution/executor.h"
#include "engine/execution/process/launch.h"
#include "engine/execution/process/supervisor.h"
#include "engine/execution/qemu/guest_file.h"

namespace beagle {

namespace wire {
struct Emulation;
}

/// The first in PATH that can load plugins. Throws a UserError if there is none.
[[nodiscard]] std::filesystem::path find_qemu(const GuestFile& guest);

/// The qemu-user that runs a program under -Q, with Beagle's plugin in it.
class Emulator {
 public:
  /// Throws a UserError if no QEMU here can run `program` with a plugin.
  Emulator(const TargetOptions& options, const std::filesystem::path& program);

  /// How to start `guest` under QEMU. Adds what that needs to `descriptors`.
  [[nodiscard]] Launch wrap(const Launch& guest, std::vector<Handover>& descriptors) const;

  /// Leaves the shim out of later starts. Gives false if it was not in use.
  bool drop_shim();

  /// What the run under way may take on top of its timeout, for the code that QEMU had to translate.
  [[nodiscard]] std::chrono::nanoseconds allowance() const;

  /// Makes later starts note where they are, which is slow, and so drops the shim.
  void record_last_blocks();
  /// The last block that ran in each of the guest's files, the latest first. Reading them resets them.
  [[nodiscard]] std::vector<StackFrame> take_last_blocks();

 private:
  [[nodiscard]] wire::Emulation& shared() const;

  std::filesystem::path qemu_;
  std::filesystem::path plugin_;
  UniqueFd shim_;
  SharedMemory memory_;
};

}  // namespace beagle
