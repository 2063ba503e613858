#include "engine/mutation/more_operators.h"

#include <algorithm>
#include <optional>

#include "engine/mutation/numerals.h"
#include "engine/mutation/words.h"

namespace beagle {
namespace {

using std::uint32_t;
using std::uint64_t;
using std::uint8_t;

/// How far an operator looks for something to change, so that its cost does not grow with the input.
constexpr uint32_t kSearchLength = 256;
constexpr uint32_t kMaxRepeatedBlock = 16;

uint32_t size_of(ByteView bytes) { return static_cast<uint32_t>(bytes.size()); }

/// Bytes that the queue already holds are likelier to mean something to the target.
uint8_t likely_byte(Mutant& m) {
  const uint32_t draw = m.rng.below(4 * 256);
  if (draw < 256) return static_cast<uint8_t>(draw);
  if (draw < 512) return static_cast<uint8_t>(' ' + m.rng.below(95));
  return m.donor[m.rng.below(size_of(m.donor))];
}

ByteView donor_block(Mutant& m, uint32_t limit) {
  const uint32_t length = m.block_length(std::min(limit, size_of(m.donor)));
  return m.donor.subspan(m.rng.below(size_of(m.donor) - length + 1), length);
}

/// Up to kSearchLength bytes around a random place.
std::span<uint8_t> search_area(Mutant& m) {
  const uint32_t length = std::min(m.size, kSearchLength);
  const uint32_t middle = m.offset_for(1);
  return {m.data + std::min(middle - std::min(middle, length / 2), m.size - length), length};
}

/// The offset of a match of `find` in a search_area(): the first from a random place on, or else the first.
template <typename Find>
std::optional<uint32_t> search(Mutant& m, Find find) {
  const ByteView area = search_area(m);
  const uint32_t start = m.rng.below(size_of(area));
  const uint8_t* match = find(area.subspan(start));
  if (match == nullptr) match = find(area);
  if (match == nullptr) return std::nullopt;
  return static_cast<uint32_t>(match - m.data);
}

uint64_t likely_number(Rng& rng) {
  switch (rng.below(4)) {
    case 0:
      return static_cast<uint64_t>(kInterestingValues[rng.below(kInterestingValues.size())]);
    case 1: {
      const uint64_t power = uint64_t{1} << rng.below(64);
      return power - rng.below(2);
    }
    default:
      return rng.below(2U << rng.below(8));
  }
}

uint64_t changed_number(uint64_t value, Rng& rng) {
  switch (rng.below(8)) {
    case 0:
      return value + 1;
    case 1:
      return value - 1;
    case 2:
      return value * 2;
    case 3:
      return static_cast<uint64_t>(static_cast<std::int64_t>(value) / 2);
    case 4:
      return -value;
    case 5:
      return value + rng.below(2 * kMaxArithmetic + 1) - kMaxArithmetic;
    default:
      return likely_number(rng);
  }
}

Operand encode(uint64_t value, uint32_t width, bool big_endian) {
  const uint64_t word = big_endian ? __builtin_bswap64(value) >> (64 - 8 * width) : value;
  return Operand{{reinterpret_cast<const uint8_t*>(&word), width}};
}

uint64_t wanted_value(const OperandPair& pair, Rng& rng) {
  return pair.wanted.value() + (pair.ordered ? rng.below(3) - uint64_t{1} : 0);
}

/// One way in which an input might hold the wanted side of a logged comparison.
Operand wanted_bytes(Mutant& m) {
  const OperandPair& pair = m.tokens.operands().pick(m.rng);
  if (!pair.integer) return pair.wanted;
  const uint64_t value = wanted_value(pair, m.rng);
  const uint32_t size = pair.wanted.size();
  const uint32_t form = m.rng.below(16);
  if (form == 0) return Operand{NumeralText{as_written(value, size), 10}.bytes()};
  return encode(value, form < 12 ? significant_bytes(value, size) : size, form % 2 != 0);
}

bool replace_bytes(Mutant& m, const Operand& found, const Operand& wanted) {
  const std::optional<uint32_t> at = search(m, [&](ByteView area) {
    return static_cast<const uint8_t*>(
        ::memmem(area.data(), area.size(), found.bytes().data(), found.size()));
  });
  return at && m.replace(*at, found.size(), wanted.bytes());
}

}  // namespace

bool insert_byte(Mutant& m) {
  const uint8_t byte = likely_byte(m);
  return m.insert({&byte, 1});
}

bool delete_byte(Mutant& m) {
  if (m.size < 2) return false;
  m.erase(m.offset_for(1), 1);
  return true;
}

bool append_bytes(Mutant& m) {
  const uint32_t length = m.shape.growth(m.rng);
  if (!m.can_grow(length)) return false;
  m.open_gap(m.size, length);
  std::memset(m.data + m.size - length, likely_byte(m), length);
  return true;
}

bool swap_blocks(Mutant& m) {
  if (m.size < 2) return false;
  const uint32_t one = m.offset_for(1);
  const uint32_t other = m.source_for(1);
  if (one == other) return false;
  const auto [low, high] = std::minmax(one, other);
  const uint32_t length = m.block_length(std::min(high - low, m.size - high));
  std::swap_ranges(m.data + low, m.data + low + length, m.data + high);
  return true;
}

bool repeat_block(Mutant& m) {
  const uint32_t length = m.block_length(std::min(m.size, kMaxRepeatedBlock));
  const uint32_t added = length * (1 + m.rng.below(1U << m.rng.below(4)));
  if (!m.can_grow(added)) return false;
  const uint32_t at = m.offset_for(length);
  m.open_gap(at + length, added);
  for (uint32_t i = at; i < at + added; ++i) m.data[i + length] = m.data[i];
  return true;
}

bool overwrite_from_donor(Mutant& m) { return m.overwrite(donor_block(m, m.size)); }

bool align_with_donor(Mutant& m) {
  const uint32_t at = m.offset_for(1);
  if (at >= m.donor.size()) return false;
  std::memcpy(m.data + at, &m.donor[at], m.block_length(std::min(m.size, size_of(m.donor)) - at));
  return true;
}

bool insert_from_donor(Mutant& m) { return m.insert(donor_block(m, HavocShape::kMaxBlock)); }

bool change_number(Mutant& m) {
  const auto is_digit = [](uint8_t byte) { return digit_value(byte) < 10; };
  const std::optional<uint32_t> digit = search(m, [&](ByteView area) {
    const auto match = std::ranges::find_if(area, is_digit);
    return match == area.end() ? nullptr : &*match;
  });
  if (!digit) return false;
  uint32_t at = *digit;
  while (at > 0 && *digit - at < kSearchLength && is_digit(m.data[at - 1])) --at;
  if (at > 0 && m.data[at - 1] == '-') --at;
  const Numeral number = read_numeral({m.data + at, std::min(m.size - at, kSearchLength)}, 10);
  return m.replace(at, number.length, NumeralText{changed_number(number.value, m.rng), 10}.bytes());
}

bool insert_number(Mutant& m) { return m.insert(NumeralText{likely_number(m.rng), 10}.bytes()); }

bool replace_operand(Mutant& m) {
  const OperandPair& pair = m.tokens.operands().pick(m.rng);
  if (!pair.integer) return replace_bytes(m, pair.found, pair.wanted);
  const uint64_t found = pair.found.value();
  const uint64_t wanted = wanted_value(pair, m.rng);
  const uint32_t size = pair.wanted.size();
  const uint32_t width = std::max(significant_bytes(found, size), significant_bytes(wanted, size));
  const bool big_endian = m.rng.coin();
  return replace_bytes(m, encode(found, width, big_endian), encode(wanted, width, big_endian));
}

bool overwrite_operand(Mutant& m) { return m.overwrite(wanted_bytes(m).bytes()); }

bool insert_operand(Mutant& m) { return m.insert(wanted_bytes(m).bytes()); }

}  // namespace beagle
