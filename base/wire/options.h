#pragma once

// A *test* is an input, and under --fuzz-options the words that go into the command line with it. In memory
// those come first, in a *head*: kHeadMagic, two bytes with the size of the rest, then each word and a NUL.
// So a test travels wherever an input does.

#include <cstddef>
#include <cstdint>

namespace beagle::wire {

/// No program compares with it, so no mutant will start so.
inline constexpr std::uint8_t kHeadMagic[] = {0xbe, 0xa6, 0x1e, 0x9d, 0x47, 0xf3, 0x0c, 0xd8, 0x71, 0xe5};
inline constexpr std::uint32_t kEmptyHeadSize = sizeof kHeadMagic + 2;
inline constexpr std::uint32_t kMaxHeadSize = 4096;

/// 0 if the test has none.
static inline std::uint32_t head_size(const std::uint8_t* test, std::size_t size) {
  if (size < kEmptyHeadSize) return 0;
  for (std::size_t at = 0; at < sizeof kHeadMagic; ++at) {
    if (test[at] != kHeadMagic[at]) return 0;
  }
  const std::uint32_t whole = kEmptyHeadSize + test[kEmptyHeadSize - 2] + 256U * test[kEmptyHeadSize - 1];
  return whole <= size && whole <= kMaxHeadSize && test[whole - 1] == 0 ? whole : 0;
}

}  // namespace beagle::wire
