#pragma once

// What keeps a rewound program's system calls from the kernel. guard.cc uses seccomp. QEMU refuses that, so
// qemu_mode/shim/guard.cc takes its place there.

#include <sys/ucontext.h>

#include <csignal>
#include <cstdint>

namespace beagle::runtime {

/// From now on, every system call but the runtime's own raises a signal instead of reaching the kernel. That
/// covers the calls inside libc and the sanitizers. It cannot be undone. Gives false if the kernel refuses.
bool raise_guard();

/// If the guard raised this signal, the address after the system call's instruction; otherwise 0.
[[nodiscard]] std::uintptr_t trapped_call(const siginfo_t& info, const ucontext_t& context);

/// Whether moving the instructions around the call that ends at `resume` leaves coverage as it is.
[[nodiscard]] bool may_move_call(std::uintptr_t resume);

/// Whether the program's threads may be made to take turns; see Threads.
[[nodiscard]] bool can_take_turns();

/// The instruction at `address` has faulted through the snapshot's doing, and is about to run again.
void will_retry(std::uintptr_t address);

}  // namespace beagle::runtime
