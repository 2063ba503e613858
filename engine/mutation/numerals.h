#pragma once

#include <array>
#include <charconv>
#include <cstdint>

#include "base/bytes.h"

// Integers written as text. Negative ones, which only base 10 has, are held in two's complement.
namespace beagle {

/// 16 or more if `byte` is no digit in any base.
constexpr std::uint32_t digit_value(std::uint8_t byte) {
  if (byte >= '0' && byte <= '9') return byte - std::uint32_t{'0'};
  const std::uint32_t letter = (byte | 0x20U) - 'a';
  return letter < 6 ? 10 + letter : 16;
}

struct Numeral {
  std::uint64_t value = 0;
  /// 0 if there is none.
  std::uint32_t length = 0;
};

/// The numeral that `text` starts with. A value that is too large wraps around.
constexpr Numeral read_numeral(ByteView text, std::uint32_t base) {
  const std::uint32_t sign = base == 10 && !text.empty() && text[0] == '-' ? 1 : 0;
  Numeral numeral{.length = sign};
  for (; numeral.length < text.size() && digit_value(text[numeral.length]) < base; ++numeral.length) {
    numeral.value = numeral.value * base + digit_value(text[numeral.length]);
  }
  if (numeral.length == sign) return {};
  if (sign != 0) numeral.value = -numeral.value;
  return numeral;
}

/// A value as text, in a buffer of its own.
class NumeralText {
 public:
  NumeralText(std::uint64_t value, std::uint32_t base) {
    char* const first = text_.data();
    char* const last = first + text_.size();
    const auto result = base == 10 ? std::to_chars(first, last, static_cast<std::int64_t>(value))
                                   : std::to_chars(first, last, value, static_cast<int>(base));
    size_ = static_cast<std::size_t>(result.ptr - first);
  }

  [[nodiscard]] ByteView bytes() const { return as_bytes({text_.data(), size_}); }

 private:
  /// The longest is 22 octal digits.
  std::array<char, 24> text_{};
  std::size_t size_;
};

/// The number that a program most likely read into an integer of `size` bytes.
constexpr std::uint64_t as_written(std::uint64_t value, std::uint32_t size) {
  return size == 4 ? static_cast<std::uint64_t>(std::int64_t{static_cast<std::int32_t>(value)}) : value;
}

}  // namespace beagle
