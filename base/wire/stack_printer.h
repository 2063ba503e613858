#pragma once

// beagle-stack.so is preloaded into a program that is replayed for triage. When the program gets a fatal
// signal, or is asked for a sample, it prints this, with the frames as the sanitizers print theirs:
//
//   signal 0xb code 0x1 address 0x10 write 0x1 sp 0x7fffffffe000
//   #0x0 (/path/program+0x1234)
//   end
//
// Before the program's own code runs it prints "started", and after a sanitizer's report "silenced" if the
// program has closed or redirected its standard error. A report of GCC's UndefinedBehaviorSanitizer, which
// beside another sanitizer ignores log_path, comes here too.
//
// `write` is 0 for a read, 1 for a write, 2 for a jump and 3 if the processor does not say. Each frame's
// address is as in its file's symbol table, and within the instruction that was running or calling.

#include <csignal>

namespace beagle::wire {

/// The library itself. LD_PRELOAD cannot hold a path with a space or a colon in it.
inline constexpr int kStackPrinterFd = 190;
/// Where it prints.
inline constexpr int kStackFd = 191;
/// Prints the stack and lets the program go on. A program without the library ignores this signal.
inline constexpr int kSampleSignal = SIGURG;

enum class Access { kRead, kWrite, kJump, kUnknown };

}  // namespace beagle::wire
