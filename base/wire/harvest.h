#pragma once

// Reading a run's coverage out of the map. The runtime does it for a batch and the fuzzer for a fresh
// process, and the two must agree to the bit. Functions are static so that a target can never swap in an
// instrumented copy.

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include <cstdint>

#include "base/wire/features.h"
#include "base/wire/simd.h"

namespace beagle::wire {

inline constexpr std::uint32_t kBlockSize = 64;

static constexpr std::uint32_t blocks_for(std::uint32_t edges) {
  return (edges + kBlockSize - 1) / kBlockSize;
}

/// The blocks of the map that a run touched, with counts turned into AFL's bucket bits. Only the front of
/// each array is ever used, so put it in memory that costs nothing until touched.
struct Harvest {
  std::uint32_t block_count;
  /// Some bucket is not in the seen-coverage map.
  bool novel;
  /// The sum of the counters.
  std::uint64_t hits;
  std::uint32_t indexes[kMaxEdges / kBlockSize + 1];
  alignas(kBlockSize) std::uint8_t buckets[kMaxEdges];
};

// A count's bucket is the larger of what its two nibbles give.
alignas(16) inline constexpr std::uint8_t kLowNibbleBuckets[] = {0,  1,  2,  4,  8,  8,  8,  8,
                                                                 16, 16, 16, 16, 16, 16, 16, 16};
alignas(16) inline constexpr std::uint8_t kHighNibbleBuckets[] = {0,   32,  64,  64,  64,  64,  64,  64,
                                                                  128, 128, 128, 128, 128, 128, 128, 128};

static inline std::uint64_t load_word(const std::uint8_t* bytes) {
  std::uint64_t word = 0;
  __builtin_memcpy(&word, bytes, sizeof word);
  return word;
}

/// The blocks to look at: the first `count` of the map, or of an ascending list, which may be
/// Harvest::indexes.
struct Blocks {
  std::uint32_t count;
  const std::uint32_t* list = nullptr;
};

static inline void harvest_portable(std::uint8_t* counters, const std::uint8_t* seen, Blocks blocks,
                                    Harvest& out) {
  std::uint32_t found = 0;
  std::uint64_t hits = 0;
  unsigned unseen = 0;
  for (std::uint32_t place = 0; place < blocks.count; ++place) {
    const std::uint32_t index = blocks.list != nullptr ? blocks.list[place] : place;
    std::uint8_t* const block = counters + index * kBlockSize;
    std::uint64_t any = 0;
    for (std::uint32_t at = 0; at < kBlockSize; at += 8) any |= load_word(block + at);
    if (any == 0) continue;
    for (std::uint32_t at = 0; at < kBlockSize; ++at) {
      const std::uint8_t count = block[at];
      const std::uint8_t bucket = count < 16 ? kLowNibbleBuckets[count] : kHighNibbleBuckets[count >> 4];
      out.buckets[found * kBlockSize + at] = bucket;
      unseen |= bucket & ~unsigned{seen[index * kBlockSize + at]};
      hits += count;
      block[at] = 0;
    }
    out.indexes[found++] = index;
  }
  out.block_count = found;
  out.hits = hits;
  out.novel = unseen != 0;
}

#if defined(__x86_64__)

// Both vector forms list the touched blocks first, without branching: which ones they are is hard to predict.

[[gnu::target("avx2")]] static inline void harvest_avx2(std::uint8_t* counters, const std::uint8_t* seen,
                                                        Blocks blocks, Harvest& out) {
  auto* const map = reinterpret_cast<__m256i*>(counters);
  std::uint32_t found = 0;
  for (std::uint32_t place = 0; place < blocks.count; ++place) {
    const std::uint32_t index = blocks.list != nullptr ? blocks.list[place] : place;
    const __m256i any = _mm256_or_si256(map[2 * index], map[2 * index + 1]);
    out.indexes[found] = index;
    found += _mm256_testz_si256(any, any) == 0 ? 1U : 0U;
  }
  const __m256i low = _mm256_broadcastsi128_si256(*reinterpret_cast<const __m128i*>(kLowNibbleBuckets));
  const __m256i high = _mm256_broadcastsi128_si256(*reinterpret_cast<const __m128i*>(kHighNibbleBuckets));
  const __m256i nibble = _mm256_set1_epi8(15);
  const __m256i zero = _mm256_setzero_si256();
  __m256i unseen = zero;
  __m256i hits = zero;
  for (std::uint32_t half = 0; half < 2 * found; ++half) {
    const std::uint32_t at = 2 * out.indexes[half / 2] + half % 2;
    const __m256i counts = map[at];
    const __m256i buckets = _mm256_max_epu8(_mm256_shuffle_epi8(low, counts & nibble),
                                            _mm256_shuffle_epi8(high, _mm256_srli_epi16(counts, 4) & nibble));
    reinterpret_cast<__m256i*>(out.buckets)[half] = buckets;
    unseen |= buckets & ~reinterpret_cast<const __m256i*>(seen)[at];
    hits += _mm256_sad_epu8(counts, zero);
    map[at] = zero;
  }
  out.block_count = found;
  out.hits = static_cast<std::uint64_t>(hits[0] + hits[1] + hits[2] + hits[3]);
  out.novel = _mm256_testz_si256(unseen, unseen) == 0;
}

[[gnu::target("avx512bw")]] static inline void harvest_avx512(std::uint8_t* counters,
                                                              const std::uint8_t* seen, Blocks blocks,
                                                              Harvest& out) {
  auto* const map = reinterpret_cast<__m512i*>(counters);
  std::uint32_t found = 0;
  for (std::uint32_t place = 0; place < blocks.count; ++place) {
    const std::uint32_t index = blocks.list != nullptr ? blocks.list[place] : place;
    out.indexes[found] = index;
    found += _mm512_test_epi32_mask(map[index], map[index]) != 0 ? 1U : 0U;
  }
  const __m512i low = _mm512_broadcast_i32x4(*reinterpret_cast<const __m128i*>(kLowNibbleBuckets));
  const __m512i high = _mm512_broadcast_i32x4(*reinterpret_cast<const __m128i*>(kHighNibbleBuckets));
  const __m512i nibble = _mm512_set1_epi8(15);
  const __m512i zero = _mm512_setzero_si512();
  __m512i unseen = zero;
  __m512i hits = zero;
  for (std::uint32_t next = 0; next < found; ++next) {
    const std::uint32_t at = out.indexes[next];
    const __m512i counts = map[at];
    const __m512i buckets = _mm512_max_epu8(_mm512_shuffle_epi8(low, counts & nibble),
                                            _mm512_shuffle_epi8(high, _mm512_srli_epi16(counts, 4) & nibble));
    reinterpret_cast<__m512i*>(out.buckets)[next] = buckets;
    unseen |= buckets & ~reinterpret_cast<const __m512i*>(seen)[at];
    hits += _mm512_sad_epu8(counts, zero);
    map[at] = zero;
  }
  out.block_count = found;
  out.hits = static_cast<std::uint64_t>(_mm512_reduce_add_epi64(hits));
  out.novel = _mm512_test_epi32_mask(unseen, unseen) != 0;
}

#endif

/// Moves `blocks` of `counters` into `out`, leaving them zero. Both maps are aligned to
/// kBlockSize.
static inline void harvest([[maybe_unused]] Simd simd, std::uint8_t* counters, const std::uint8_t* seen,
                           Blocks blocks, Harvest& out) {
#if defined(__x86_64__)
  if (simd == Simd::kAvx512) return harvest_avx512(counters, seen, blocks, out);
  if (simd == Simd::kAvx2) return harvest_avx2(counters, seen, blocks, out);
#endif
  harvest_portable(counters, seen, blocks, out);
}

/// The two halves of a full product, folded: every bit of either factor reaches the whole word.
static inline std::uint64_t fold_product(std::uint64_t left, std::uint64_t right) {
  const __uint128_t product = static_cast<__uint128_t>(left) * right;
  return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
}

/// The top bit of each of eight bytes whose bucket is not zero. A bucket is a single bit, so adding 0x7f
/// cannot carry.
static inline std::uint64_t top_bits_of_hits(const std::uint8_t* buckets) {
  return (load_word(buckets) + 0x7f7f7f7f7f7f7f7f) & 0x8080808080808080;
}

/// Does not depend on the size of the map, which may grow.
static inline std::uint32_t path_hash(const Harvest& harvest) {
  // The fractional parts of the square roots of the first primes, made odd.
  static constexpr std::uint64_t kKeys[] = {0x6a09e667f3bcc909, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b,
                                            0xa54ff53a5f1d36f1, 0x510e527fade682d1, 0x9b05688c2b3e6c1f,
                                            0x1f83d9abfb41bd6b, 0x5be0cd19137e2179};
  std::uint64_t hash = 0;
  for (std::uint32_t next = 0; next < harvest.block_count; ++next) {
    std::uint64_t sum = harvest.indexes[next];
    for (std::uint32_t word = 0; word < kBlockSize / 8; ++word) {
      sum += fold_product(load_word(&harvest.buckets[next * kBlockSize + word * 8]), kKeys[word]);
    }
    hash = fold_product(hash ^ sum, 0x9e3779b97f4a7c15);
  }
  return static_cast<std::uint32_t>(hash ^ hash >> 32);
}

/// The same for which edges were hit, however often. Never 0.
static inline std::uint32_t edge_set_hash(const Harvest& harvest) {
  // Not 0: the product of a full block would then fold to all ones.
  std::uint64_t hash = 0x3c6ef372fe94f82b;
  for (std::uint32_t next = 0; next < harvest.block_count; ++next) {
    std::uint64_t touched = 0;
    for (std::uint32_t word = 0; word < kBlockSize / 8; ++word)
      touched |= top_bits_of_hits(&harvest.buckets[next * kBlockSize + word * 8]) >> word;
    hash = fold_product(hash ^ touched, 0x9e3779b97f4a7c15) + harvest.indexes[next];
  }
  hash = fold_product(hash, 0xbb67ae8584caa73b);
  return static_cast<std::uint32_t>(hash ^ hash >> 32) | 1U << 31;
}

/// Writes one word for each edge hit, its index above its bucket bit, in ascending order. Returns how many.
static inline std::uint32_t write_trace(const Harvest& harvest, std::uint32_t* hits) {
  static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
  std::uint32_t size = 0;
  for (std::uint32_t next = 0; next < harvest.block_count; ++next) {
    const std::uint8_t* const block = &harvest.buckets[next * kBlockSize];
    // One bit for each counter that is not zero.
    std::uint64_t touched = 0;
    for (std::uint32_t at = 0; at < kBlockSize; at += 8)
      touched |= (top_bits_of_hits(block + at) * 0x0002040810204081) >> 56 << at;
    for (; touched != 0; touched &= touched - 1) {
      const auto at = static_cast<std::uint32_t>(__builtin_ctzll(touched));
      hits[size++] = (harvest.indexes[next] * kBlockSize + at) << 8 | block[at];
    }
  }
  return size;
}

/// Empties the first `count` counters of kFeatures into `hits`, as write_trace() does for edges, and returns
/// how many it wrote. Of `scratch`, only `novel` means anything afterwards.
static inline std::uint32_t harvest_features(Simd simd, std::uint8_t* counters, const std::uint8_t* seen,
                                             std::uint32_t count, Harvest& scratch, std::uint32_t* hits) {
  harvest(simd, counters + kFeatures.first, seen + kFeatures.first,
          {blocks_for(count < kFeatures.size ? count : kFeatures.size)}, scratch);
  const std::uint32_t size = write_trace(scratch, hits);
  for (std::uint32_t at = 0; at < size; ++at) hits[at] += kFeatures.first << 8;
  return size;
}

}  // namespace beagle::wire
