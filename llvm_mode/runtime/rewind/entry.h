#pragma once

// The crossing between the program and the runtime, which handles system calls on a stack of its own: the
// program's is part of the snapshot.

#include <sys/ucontext.h>

#include <cstdint>

namespace beagle::runtime {

/// The program's registers at a system call. The assembly in entry.cc knows this layout.
struct Registers {
  std::uint64_t callee_saved[6];
  long arguments[6];
  /// The call's number going in, its result coming out.
  long accumulator;
  std::uintptr_t return_address;
  std::uintptr_t stack_pointer;
};

/// The x87 and SSE registers, rounding modes included. libc keeps nothing wider across a system call.
struct alignas(16) FloatingPointState {
  std::uint8_t bytes[512];

  void save();
  void load() const;
};

[[nodiscard]] std::uintptr_t thread_pointer();

void set_runtime_stack(std::uintptr_t low, std::uintptr_t high);
[[nodiscard]] bool on_runtime_stack(std::uintptr_t stack_pointer);

/// Makes a signal handler return into `function`, on an empty runtime stack.
void divert(ucontext_t& context, void (*function)(int), int argument);

}  // namespace beagle::runtime

extern "C" {

/// Jump here in place of a syscall instruction, with the address to go on at in rcx.
void beagle_call_entry();

/// Loads the registers and makes their system call again.
[[noreturn]] void beagle_call_again(const beagle::runtime::Registers* registers);

/// What beagle_call_entry calls. A program's signal handler may enter it a second time.
void beagle_handle_call(beagle::runtime::Registers* registers);
}
