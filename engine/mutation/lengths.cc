#include "engine/mutation/lengths.h"

namespace beagle {

std::uint32_t Length::read(const std::uint8_t* input) const {
  std::uint32_t value = 0;
  for (std::uint32_t i = 0; i < width; ++i)
    value = value << 8 | input[position + (big_endian ? i : width - 1 - i)];
  return value;
}

void Length::write(std::uint8_t* input, std::uint32_t value) const {
  for (std::uint32_t i = 0; i < width; ++i, value >>= 8)
    input[position + (big_endian ? width - 1 - i : i)] = static_cast<std::uint8_t>(value);
}

std::uint32_t Length::follow(Edit edit) {
  const std::uint32_t after = edit.at + edit.removed;
  const std::uint32_t shift = edit.added - edit.removed;
  if (position < after && position + width > edit.at) width = 0;
  const std::uint32_t before = end - start;
  // What is inserted at either end of the span joins it, unless it comes before a field that counts itself.
  if (start > edit.at || (start == after && start == position && start > 0))
    start = start >= after ? start + shift : edit.at;
  if (end >= after) {
    end += shift;
  } else if (end > edit.at) {
    end = edit.at + edit.added;
  }
  if (position >= after) position += shift;
  return end - start - before;
}

void keep_lengths(std::span<Length> lengths, Edit edit, std::uint8_t* input) {
  for (Length& length : lengths) {
    if (const std::uint32_t growth = length.follow(edit); growth != 0)
      length.write(input, length.read(input) + growth);
  }
}

}  // namespace beagle
