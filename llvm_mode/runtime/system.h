#pragma once

// The runtime's own way to the kernel. Going through libc would set the program's errno, wake a sanitizer's
// interceptors and, in a rewound process, run into the runtime's own guard.

#include <sys/syscall.h>

#include <cstddef>
#include <cstdint>

#include "llvm_mode/runtime/arch/arch.h"

namespace beagle::runtime {

/// The unit of rewind's bookkeeping, and the smallest page that Linux has.
inline constexpr std::uintptr_t kPageSize = 4096;

constexpr std::uintptr_t page_floor(std::uintptr_t address) { return address & ~(kPageSize - 1); }
constexpr std::uintptr_t page_ceiling(std::uintptr_t address) { return page_floor(address + kPageSize - 1); }

template <typename Number>
constexpr Number smaller(Number left, Number right) {
  return left < right ? left : right;
}

/// A system call's argument or result, seen as the pointer that it is.
template <typename Target = std::uint8_t, typename Number>
Target* pointer(Number address) {
  return reinterpret_cast<Target*>(address);
}

inline std::uintptr_t address_of(const void* object) { return reinterpret_cast<std::uintptr_t>(object); }

template <typename... Arguments>
long sys(long number, Arguments... arguments) {
  const long words[6] = {(long)arguments...};  // Only this cast takes both numbers and pointers.
  return beagle_system_call(words[0], words[1], words[2], words[3], words[4], words[5], number);
}

constexpr bool failed(long result) { return result < 0 && result > -4096; }

[[noreturn]] void exit_process(int code);

/// Opens one of the fuzzer's descriptors again if the program has closed it, through the parent's copy.
/// `access` is O_RDONLY or the like. Gives false if it stays closed.
bool recover_descriptor(int fd, int access);

/// fork(), past any stand-in that a preloaded library or the program has for it.
long fork_process();

/// Both give false once the other side has gone.
bool read_word(int fd, std::uint32_t& word);
bool write_word(int fd, std::uint32_t word);

/// Maps memory that does not count against the program's limit on address space: a file, or with an `fd` of
/// -1 private zeroes. Gives null on failure.
void* map_own_memory(std::size_t size, int protection, int fd = -1);

std::size_t text_length(const char* text);
bool starts_with(const char* text, const char* prefix);
bool same_text(const char* left, const char* right);

}  // namespace beagle::runtime
