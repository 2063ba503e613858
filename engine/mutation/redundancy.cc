#include "engine/mutation/redundancy.h"

#include <algorithm>
#include <bit>

#include "engine/mutation/words.h"

namespace beagle {
namespace {

using std::uint32_t;

/// The `Word` at byte `offset` of both values, and whether they differ nowhere else.
template <typename Word>
struct Part {
  Part(uint32_t whole_before, uint32_t whole_after, uint32_t offset)
      : before{static_cast<Word>(whole_before >> (8 * offset))},
        after{static_cast<Word>(whole_after >> (8 * offset))},
        holds_change{(whole_before ^ whole_after) == static_cast<uint32_t>(before ^ after) << (8 * offset)} {}

  Word before;
  Word after;
  bool holds_change;
};

template <typename Word>
bool near(Word a, Word b) {
  return static_cast<Word>(a - b) <= kMaxArithmetic || static_cast<Word>(b - a) <= kMaxArithmetic;
}

template <typename Word>
bool by_arithmetic_on(uint32_t before, uint32_t after, uint32_t width) {
  for (uint32_t offset = 0; offset + sizeof(Word) <= width; offset += sizeof(Word)) {
    const Part<Word> part{before, after, offset};
    if (!part.holds_change) continue;
    if (near(part.before, part.after) || near(swap_bytes(part.before), swap_bytes(part.after))) return true;
  }
  return false;
}

template <typename Word>
bool is_interesting(Word word) {
  return std::ranges::any_of(interesting_values(sizeof(Word)),
                             [&](std::int32_t value) { return static_cast<Word>(value) == word; });
}

template <typename Word>
bool by_writing(uint32_t before, uint32_t after, uint32_t width, bool either_order) {
  for (uint32_t offset = 0; offset + sizeof(Word) <= width; ++offset) {
    const Part<Word> part{before, after, offset};
    if (!part.holds_change) continue;
    if (is_interesting(part.after) || (either_order && is_interesting(swap_bytes(part.after)))) return true;
  }
  return false;
}

}  // namespace

bool made_by_flip(uint32_t before, uint32_t after) {
  if (before == after) return true;
  const int shift = std::countr_zero(before ^ after);
  const uint32_t ones = (before ^ after) >> shift;
  if (ones == 0x1 || ones == 0x3 || ones == 0xf) return true;
  return shift % 8 == 0 && (ones == 0xff || ones == 0xffff || ones == 0xffffffff);
}

bool made_by_arithmetic(uint32_t before, uint32_t after, uint32_t width) {
  return by_arithmetic_on<std::uint8_t>(before, after, width) ||
         by_arithmetic_on<std::uint16_t>(before, after, width) ||
         by_arithmetic_on<uint32_t>(before, after, width);
}

bool made_by_interesting_value(uint32_t before, uint32_t after, uint32_t width, bool big_endian) {
  if (width == 1) return false;
  if (by_writing<std::uint8_t>(before, after, width, false)) return true;
  if (width == 2) return big_endian && by_writing<std::uint16_t>(before, after, width, false);
  return by_writing<std::uint16_t>(before, after, width, true) ||
         (big_endian && by_writing<uint32_t>(before, after, width, false));
}

}  // namespace beagle
