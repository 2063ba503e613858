#include "engine/mutation/text.h"

#include <algorithm>

namespace beagle {
namespace {

using std::uint32_t;
using std::uint8_t;

constexpr uint32_t kReach = 64;
constexpr std::size_t kSample = 4096;

bool is_printable(uint8_t byte) { return (byte >= ' ' && byte <= '~') || (byte >= '\t' && byte <= '\r'); }

uint32_t length_of(ByteView text) { return static_cast<uint32_t>(text.size()); }

bool belong_together(uint8_t a, uint8_t b) {
  return is_word_byte(a) ? is_word_byte(b) : a == ' ' && b == ' ';
}

/// 0 if `byte` opens nothing.
uint8_t closer_of(uint8_t byte) {
  switch (byte) {
    case '(':
      return ')';
    case '[':
      return ']';
    case '{':
      return '}';
    case '<':
      return '>';
    case '"':
    case '\'':
      return byte;
    default:
      return 0;
  }
}

/// The first place within reach that `fits`.
std::optional<uint32_t> place_near(ByteView text, uint32_t at, auto fits) {
  for (uint32_t steps = std::min(kReach, length_of(text)); steps > 0; --steps) {
    if (fits(text[at])) return at;
    if (++at == text.size()) at = 0;
  }
  return std::nullopt;
}

}  // namespace

bool is_text(ByteView bytes) {
  const ByteView start = bytes.first(std::min(bytes.size(), kSample));
  return 4 * std::ranges::count_if(start, is_printable) >= 3 * std::ssize(start);
}

bool is_made_of_words(ByteView bytes) {
  const ByteView start = bytes.first(std::min(bytes.size(), kSample));
  const auto separates = [](uint8_t byte) { return is_printable(byte) && !is_word_byte(byte); };
  return is_text(start) && 10 * std::ranges::count_if(start, separates) >= std::ssize(start);
}

Stretch phrase_at(ByteView text, uint32_t at, uint32_t more) {
  Stretch phrase{at, at + 1};
  while (phrase.begin > 0 && phrase.size() < kReach && belong_together(text[phrase.begin - 1], text[at]))
    --phrase.begin;
  for (; phrase.end < text.size() && phrase.size() < kLongestStretch; ++phrase.end) {
    if (!belong_together(text[phrase.end - 1], text[phrase.end]) && more-- == 0) break;
  }
  return phrase;
}

Stretch line_at(ByteView text, uint32_t at) {
  Stretch line{at, at + 1};
  while (line.begin > 0 && line.size() < kLongestStretch / 2 && text[line.begin - 1] != '\n') --line.begin;
  while (line.end < text.size() && line.size() < kLongestStretch && text[line.end - 1] != '\n') ++line.end;
  return line;
}

std::optional<Stretch> group_at(ByteView text, uint32_t at) {
  const uint8_t closer = closer_of(text[at]);
  if (closer == 0) return std::nullopt;
  int depth = 1;
  for (uint32_t next = at + 1; next < std::min(length_of(text), at + kLongestStretch); ++next) {
    depth += text[next] == closer ? -1 : text[next] == text[at];
    if (depth == 0) return Stretch{at, next + 1};
  }
  return std::nullopt;
}

std::optional<Stretch> word_near(ByteView text, uint32_t at) {
  const std::optional<uint32_t> place = place_near(text, at, is_word_byte);
  return place ? std::optional{phrase_at(text, *place)} : std::nullopt;
}

std::optional<Stretch> group_near(ByteView text, uint32_t at) {
  const std::optional<uint32_t> place = place_near(text, at, closer_of);
  return place ? group_at(text, *place) : std::nullopt;
}

}  // namespace beagle
