#include "llvm_mode/runtime/rewind/page_copy.h"

#include <immintrin.h>

#include "llvm_mode/runtime/batch_cursor.h"
#include "llvm_mode/runtime/system.h"

// A run changes few of a page's cache lines, and writing only those spares the rest a write-back.

namespace beagle::runtime {
namespace {

[[gnu::target("avx512f")]] bool restore_avx512(__m512i* page, const __m512i* original) {
  bool changed = false;
  for (unsigned at = 0; at < kPageSize / sizeof *page; at += 4) {
    __m512i difference = _mm512_setzero_si512();
    for (unsigned line = at; line < at + 4; ++line) difference |= page[line] ^ original[line];
    if (_mm512_test_epi32_mask(difference, difference) == 0) continue;
    for (unsigned line = at; line < at + 4; ++line) page[line] = original[line];
    changed = true;
  }
  return changed;
}

[[gnu::target("avx2")]] bool restore_avx2(__m256i* page, const __m256i* original) {
  bool changed = false;
  for (unsigned at = 0; at < kPageSize / sizeof *page; at += 8) {
    __m256i difference = _mm256_setzero_si256();
    for (unsigned half = at; half < at + 8; ++half) difference |= page[half] ^ original[half];
    if (_mm256_testz_si256(difference, difference) != 0) continue;
    for (unsigned half = at; half < at + 8; ++half) page[half] = original[half];
    changed = true;
  }
  return changed;
}

bool restore_sse2(__m128i* page, const __m128i* original) {
  __m128i difference = _mm_setzero_si128();
  for (unsigned at = 0; at < kPageSize / sizeof *page; ++at) {
    difference |= page[at] ^ original[at];
    page[at] = original[at];
  }
  return (difference[0] | difference[1]) != 0;
}

}  // namespace

bool restore_page(std::uint8_t* page, const std::uint8_t* original) {
  switch (simd()) {
    case wire::Simd::kAvx512:
      return restore_avx512(pointer<__m512i>(page), pointer<const __m512i>(original));
    case wire::Simd::kAvx2:
      return restore_avx2(pointer<__m256i>(page), pointer<const __m256i>(original));
    default:
      return restore_sse2(pointer<__m128i>(page), pointer<const __m128i>(original));
  }
}

}  // namespace beagle::runtime
