#pragma once

#include <cstdint>

#include "base/bytes.h"

namespace beagle {

inline constexpr std::uint64_t kFnvStart = 0xcbf29ce484222325;

/// FNV-1a, going on from `sum`. Stored results hold it, and hosts must agree on it, so it cannot change.
[[nodiscard]] constexpr std::uint64_t fnv1a(ByteView bytes, std::uint64_t sum = kFnvStart) {
  for (const std::uint8_t byte : bytes) sum = (sum ^ byte) * 0x100000001b3;
  return sum;
}

}  // namespace beagle
