#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>

// What the kernel tells of a running target. The process may have ended, so nothing here fails.
namespace beagle {

[[nodiscard]] std::chrono::nanoseconds processor_time(pid_t process);

/// Running or ready to; or dead, with its status on the way.
[[nodiscard]] bool wants_processor(pid_t process);

[[nodiscard]] std::uint64_t resident_bytes(pid_t process);

}  // namespace beagle
