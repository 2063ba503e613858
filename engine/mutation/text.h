#pragma once

#include <cstdint>
#include <optional>

#include "base/bytes.h"

// The parts that text of any language has. Each function reads a bounded stretch of it.
namespace beagle {

struct Stretch {
  std::uint32_t begin = 0, end = 0;

  [[nodiscard]] std::uint32_t size() const { return end - begin; }
  [[nodiscard]] ByteView in(ByteView text) const { return text.subspan(begin, size()); }
};

/// No stretch that is found here is longer.
inline constexpr std::uint32_t kLongestStretch = 256;

/// Allows for the bytes that havoc has left in it.
[[nodiscard]] bool is_text(ByteView bytes);
/// Text with spaces or signs, and not one long word such as a mangled name or a hash.
[[nodiscard]] bool is_made_of_words(ByteView bytes);
[[nodiscard]] constexpr bool is_word_byte(std::uint8_t byte) {
  return (byte | 0x20U) - 'a' < 26 || byte - unsigned{'0'} < 10 || byte == '_';
}

// In these, `at` is below the text's size.

/// The word, number, run of spaces or other single byte that holds `at`, and up to `more` that follow it.
[[nodiscard]] Stretch phrase_at(ByteView text, std::uint32_t at, std::uint32_t more = 0);
/// With its newline.
[[nodiscard]] Stretch line_at(ByteView text, std::uint32_t at);
/// From the bracket or quote at `at` to the one that closes it.
[[nodiscard]] std::optional<Stretch> group_at(ByteView text, std::uint32_t at);
/// The first from `at` on, going round at the end.
[[nodiscard]] std::optional<Stretch> word_near(ByteView text, std::uint32_t at);
[[nodiscard]] std::optional<Stretch> group_near(ByteView text, std::uint32_t at);

}  // namespace beagle
