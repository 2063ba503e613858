#pragma once

#include <cstdint>

// Whether an earlier deterministic stage has already turned one word into another. Words of `width` bytes
// (1, 2 or 4) are given as they load from the input, little-endian.
namespace beagle {

[[nodiscard]] bool made_by_flip(std::uint32_t before, std::uint32_t after);

[[nodiscard]] bool made_by_arithmetic(std::uint32_t before, std::uint32_t after, std::uint32_t width);

/// By a narrower interesting value or, if the new one is `big_endian`, by a little-endian one as wide.
[[nodiscard]] bool made_by_interesting_value(std::uint32_t before, std::uint32_t after, std::uint32_t width,
                                             bool big_endian);

}  // namespace beagle
