#pragma once

#include <cstdint>

namespace beagle::runtime {

/// Adds words to a digest, in order. It is long enough to stand for what went into it.
template <typename... Words>
constexpr std::uint64_t digest_of(std::uint64_t digest, Words... words) {
  ((digest = (digest ^ digest >> 29 ^ static_cast<std::uint64_t>(words)) * 0x9e3779b97f4a7c15), ...);
  return digest;
}

}  // namespace beagle::runtime
