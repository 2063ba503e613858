#pragma once

// The stages that a QEMU process goes through, whether the plugin serves its forks or the shim does.

#include <cstdint>

#include "base/wire/qemu.h"

namespace beagle::qemu::life {

/// What QEMU's own records of the guest's pages and code may add to a process, on top of a memory limit.
inline constexpr std::uint32_t kQemuGrowth = 16U << 20;

/// Gives false unless Beagle started this QEMU.
[[nodiscard]] bool connect();
[[nodiscard]] wire::Emulation& emulation();

void thread_started();
void thread_ended();

/// Limits the guest's memory from here on. Gives the traits of wire::kHello.
std::uint32_t reach_fork_point();

/// From here on this process works on inputs.
void begin_running();
[[nodiscard]] bool is_running();

}  // namespace beagle::qemu::life
