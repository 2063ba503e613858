#pragma once

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include <cstdint>

namespace beagle::wire {

enum class Simd : std::uint8_t { kPortable, kAvx2, kAvx512 };

/// The widest vectors that both the processor and the kernel support. Slow in a virtual machine: ask once.
static inline Simd best_simd() {
#if defined(__x86_64__)
  unsigned a = 0;
  unsigned b = 0;
  unsigned c = 0;
  unsigned d = 0;
  if (__get_cpuid(1, &a, &b, &c, &d) == 0 || (c & bit_OSXSAVE) == 0) return Simd::kPortable;
  unsigned enabled = 0;
  asm("xgetbv" : "=a"(enabled), "=d"(d) : "c"(0));
  if (__get_cpuid_count(7, 0, &a, &b, &c, &d) == 0) return Simd::kPortable;
  constexpr unsigned kAvxState = 0x06;
  constexpr unsigned kAvx512State = 0xe6;
  if ((enabled & kAvx512State) == kAvx512State && (b & bit_AVX512BW) != 0) return Simd::kAvx512;
  if ((enabled & kAvxState) == kAvxState && (b & bit_AVX2) != 0) return Simd::kAvx2;
#endif
  return Simd::kPortable;
}

}  // namespace beagle::wire
