#pragma once

// The course of a rewound run, as the handlers of system calls see it.
//
// The program's start, up to its first call that depends on the input or that cannot be shared between runs,
// is the prefix. It runs once. The snapshot is taken at that call, and every run begins by making it again.
//
// The types in this folder live outside the snapshot, in zeroed memory, and have no constructors.

#include <cstdint>

namespace beagle::runtime {

/// A system call that no kernel has. It only ends the prefix.
inline constexpr long kBeginRun = 0xbea61e;

struct Call {
  long number;
  long arguments[6];

  long operator[](int index) const { return arguments[index]; }
  /// For an argument of type int, whose register's upper half holds anything.
  [[nodiscard]] int integer(int index) const { return static_cast<int>(arguments[index]); }
  [[nodiscard]] std::uintptr_t word(int index) const { return static_cast<std::uintptr_t>(arguments[index]); }

  /// Passes the call to the kernel.
  long make() const;  // NOLINT(modernize-use-nodiscard)
};

[[nodiscard]] bool in_prefix();

/// Returns at once in a run. In the prefix it takes the snapshot and handles the call again from the top, so
/// it must come before any side effect.
void leave_prefix();
/// The same before a lasting effect, such as a write, which a server's prefix may have.
void leave_prefix_to_act();

/// Ends the run with no verdict: the fuzzer will give this input to a fresh process.
[[noreturn]] void give_up();

/// Ends the run as this signal would have.
[[noreturn]] void crash(int signal);

[[noreturn]] void exit_run(int code);

}  // namespace beagle::runtime
