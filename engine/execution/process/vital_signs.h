#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>

// What the kernel tells of a running target. The process may have ended, so nothing here fails.
namespace beagle {

[[nodiscard]] std::chrono::nanoseconds processor_time(pid_t process);

/// Running or ready to; or dead, with its status on the way.
[[nodiscard]] bool wants_processor(pid_t process);

struct MemoryUse {
  std::uint64_t resident_bytes = 0;
  /// Writable and private, whether touched or not.
  std::uint64_t claimed_bytes = 0;
};

[[nodiscard]] MemoryUse memory_use(pid_t process);

}  // namespace beagle
