#pragma once

// AFL's and AFL++'s protocol, which the fuzzer speaks to their targets and the runtime to their fuzzers. The
// descriptors and the exchange for each run are those of wire::kFreshServer.

#include <cstdint>

namespace beagle::wire::afl {

/// System V ids of the map, and of the shared input: a word with its size, then its bytes.
inline constexpr char kMapVariable[] = "__AFL_SHM_ID";
inline constexpr char kInputVariable[] = "__AFL_SHM_FUZZ_ID";
/// Set by the fuzzer when it finds the matching signature in the program.
inline constexpr char kPersistentVariable[] = "__AFL_PERSISTENT";
inline constexpr char kDeferredVariable[] = "__AFL_DEFER_FORKSRV";

inline constexpr std::uint32_t kClassicMapSize = 1U << 16;

// Up to AFL++ 4.10 the server's first word holds its options, and the fuzzer answers with those that it
// accepts.
inline constexpr std::uint32_t kHasOptions = 0x80000001;
inline constexpr std::uint32_t kOptionMapSize = 0x40000000;
inline constexpr std::uint32_t kOptionTokens = 0x10000000;
inline constexpr std::uint32_t kOptionSharedInput = 0x01000000;
inline constexpr std::uint32_t kLargestOptionMapSize = 1U << 23;

static constexpr std::uint32_t encode_map_size(std::uint32_t size) {
  return kOptionMapSize | (size - 1) << 1;
}
static constexpr std::uint32_t decode_map_size(std::uint32_t word) { return ((word & 0x00fffffe) >> 1) + 1; }

static constexpr bool has_all(std::uint32_t word, std::uint32_t bits) { return (word & bits) == bits; }

}  // namespace beagle::wire::afl
