#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

// The integers that mutations read and write inside an input.
namespace beagle {

/// The most that an arithmetic mutation adds or subtracts.
inline constexpr std::uint32_t kMaxArithmetic = 35;

/// Values at which programs often change their mind: limits of types, off-by-ones, common sizes.
inline constexpr std::array<std::int32_t, 27> kInterestingValues = {
    -128,   -1,        0,          1,      16,    32,    64,    100,       127,
    -32768, -129,      128,        255,    256,   512,   1000,  1024,      4096,
    32767,  INT32_MIN, -100663046, -32769, 32768, 65535, 65536, 100663045, INT32_MAX};

/// Those that fit in `width` bytes (1, 2 or 4).
constexpr std::span<const std::int32_t> interesting_values(std::size_t width) {
  return std::span{kInterestingValues}.first(width == 1 ? 9 : width == 2 ? 19 : 27);
}

template <typename Word>
Word load_word(const std::uint8_t* at) {
  Word word;
  std::memcpy(&word, at, sizeof word);
  return word;
}

template <typename Word>
void store_word(std::uint8_t* at, Word word) {
  std::memcpy(at, &word, sizeof word);
}

constexpr std::uint8_t swap_bytes(std::uint8_t word) { return word; }
constexpr std::uint16_t swap_bytes(std::uint16_t word) { return __builtin_bswap16(word); }
constexpr std::uint32_t swap_bytes(std::uint32_t word) { return __builtin_bswap32(word); }

template <typename Word>
constexpr Word swap_bytes_if(bool swap, Word word) {
  return swap ? swap_bytes(word) : word;
}

}  // namespace beagle
