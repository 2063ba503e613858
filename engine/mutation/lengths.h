#pragma once

#include <cstdint>
#include <span>

namespace beagle {

/// The `removed` bytes at `at` have made way for `added` others.
struct Edit {
  std::uint32_t at, removed, added;
};

/// An integer in an input that counts the bytes from `start` to `end`. One that starts at 0 is an offset.
struct Length {
  std::uint32_t position = 0, start = 0, end = 0;
  /// 1, 2 or 4; 0 once an edit has cut the field.
  std::uint8_t width = 0;
  bool big_endian = false;

  [[nodiscard]] std::uint32_t read(const std::uint8_t* input) const;
  /// Keeps the low bytes of `value`.
  void write(std::uint8_t* input, std::uint32_t value) const;
  /// Moves the field and its span as the edit has. Gives how far the span grew, modulo 2^32.
  std::uint32_t follow(Edit edit);
};

/// Makes `lengths` follow an edit that `input` has had, and adds to each field what its span has gained. So a
/// field that was made wrong on purpose stays wrong.
void keep_lengths(std::span<Length> lengths, Edit edit, std::uint8_t* input);

}  // namespace beagle
