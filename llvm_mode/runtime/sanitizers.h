#pragma once

// Sanitizers cannot see what uninstrumented code does, and must be told. Each call does nothing in a program
// without that sanitizer.

#include <cstddef>

extern "C" {
[[gnu::weak, gnu::visibility("default")]] void __asan_poison_memory_region(const volatile void*, std::size_t);
[[gnu::weak, gnu::visibility("default")]] void __asan_unpoison_memory_region(const volatile void*,
                                                                             std::size_t);
[[gnu::weak, gnu::visibility("default")]] void __msan_unpoison(const volatile void*, std::size_t);
[[gnu::weak, gnu::visibility("default")]] void __msan_unpoison_param(std::size_t);
}

namespace beagle::runtime {

inline void forbid_access(const void* memory, std::size_t size) {
  if (__asan_poison_memory_region != nullptr) __asan_poison_memory_region(memory, size);
}

inline void mark_initialised(const void* memory, std::size_t size) {
  if (__msan_unpoison != nullptr) __msan_unpoison(memory, size);
}

inline void mark_valid(const void* memory, std::size_t size) {
  if (__asan_unpoison_memory_region != nullptr) __asan_unpoison_memory_region(memory, size);
  mark_initialised(memory, size);
}

/// Call just before calling into the program.
inline void mark_arguments_valid(std::size_t count) {
  if (__msan_unpoison_param != nullptr) __msan_unpoison_param(count);
}

}  // namespace beagle::runtime
