#include "engine/mutation/operators.h"

#include <algorithm>
#include <cstring>

#include "base/wire/limits.h"
#include "engine/mutation/words.h"

namespace beagle {
namespace {

using std::uint16_t;
using std::uint32_t;
using std::uint8_t;

/// A random place where `length` bytes fit.
uint8_t* place_for(Mutant& m, uint32_t length) { return m.data + m.rng.below(m.size - length + 1); }

uint32_t block_length(Mutant& m, uint32_t limit) { return m.shape.block_length(limit, m.rng); }

uint8_t fill_byte(Mutant& m) {
  return m.rng.coin() ? static_cast<uint8_t>(m.rng.below(256)) : *place_for(m, 1);
}

void open_gap(Mutant& m, uint32_t at, uint32_t length) {
  std::memmove(m.data + at + length, m.data + at, m.size - at);
  m.size += length;
}

template <uint32_t kCount>
bool flip_bits(Mutant& m) {
  const uint32_t first = m.rng.below(m.size * 8 - kCount + 1);
  for (uint32_t bit = first; bit < first + kCount; ++bit) {
    m.data[bit / 8] ^= static_cast<uint8_t>(128 >> (bit % 8));
  }
  return true;
}

template <typename Word>
bool flip_word(Mutant& m) {
  if (m.size < sizeof(Word)) return false;
  uint8_t* at = place_for(m, sizeof(Word));
  store_word(at, static_cast<Word>(~load_word<Word>(at)));
  return true;
}

template <typename Word>
bool set_interesting(Mutant& m) {
  if (m.size < sizeof(Word)) return false;
  constexpr auto kCount = static_cast<uint32_t>(interesting_values(sizeof(Word)).size());
  const auto value = static_cast<Word>(kInterestingValues[m.rng.below(kCount)]);
  const bool big_endian = sizeof(Word) > 1 && m.rng.coin();
  store_word(place_for(m, sizeof(Word)), swap_bytes_if(big_endian, value));
  return true;
}

template <typename Word, int kSign>
bool add(Mutant& m) {
  if (m.size < sizeof(Word)) return false;
  uint8_t* at = place_for(m, sizeof(Word));
  const uint32_t amount = static_cast<uint32_t>(kSign) * (1 + m.rng.below(kMaxArithmetic));
  const bool big_endian = sizeof(Word) > 1 && m.rng.coin();
  const auto sum = static_cast<Word>(swap_bytes_if(big_endian, load_word<Word>(at)) + amount);
  store_word(at, swap_bytes_if(big_endian, sum));
  return true;
}

template <typename Word>
bool subtract_then_add(Mutant& m) {
  return add<Word, -1>(m) && add<Word, 1>(m);
}

bool randomise_byte(Mutant& m) {
  uint8_t* at = place_for(m, 1);
  *at ^= static_cast<uint8_t>(1 + m.rng.below(255));
  return true;
}

bool delete_block(Mutant& m) {
  if (m.size < 2) return false;
  const uint32_t length = block_length(m, m.size - 1);
  uint8_t* at = place_for(m, length);
  m.size -= length;
  std::memmove(at, at + length, m.size - static_cast<uint32_t>(at - m.data));
  return true;
}

/// Inserts the `length` bytes at `from`, which may lie on both sides of `at`.
void insert_copy(Mutant& m, uint32_t at, uint32_t from, uint32_t length) {
  open_gap(m, at, length);
  const uint32_t before_gap = from < at ? std::min(length, at - from) : 0;
  std::memcpy(m.data + at, m.data + from, before_gap);
  std::memcpy(m.data + at + before_gap, m.data + from + before_gap + length, length - before_gap);
}

bool insert_block(Mutant& m) {
  if (m.size + HavocShape::kMaxBlock >= wire::kMaxInputSize) return false;
  // AFL never inserts at the very end.
  const uint32_t at = m.rng.below(m.shape.classic() ? m.size : m.size + 1);
  if (m.rng.below(4) != 0) {
    const uint32_t length = block_length(m, m.size);
    insert_copy(m, at, m.rng.below(m.size - length + 1), length);
  } else {
    const uint32_t length = block_length(m, HavocShape::kMaxBlock);
    const uint8_t fill = fill_byte(m);
    open_gap(m, at, length);
    std::memset(m.data + at, fill, length);
  }
  return true;
}

bool overwrite_block(Mutant& m) {
  if (m.size < 2) return false;
  const uint32_t length = block_length(m, m.size - 1);
  uint8_t* to = place_for(m, length);
  if (m.rng.below(4) != 0) {
    std::memmove(to, place_for(m, length), length);
  } else {
    std::memset(to, fill_byte(m), length);
  }
  return true;
}

bool overwrite_token(Mutant& m) {
  const ByteView token = m.tokens.pick(m.rng);
  if (token.size() > m.size) return false;
  std::memcpy(place_for(m, static_cast<uint32_t>(token.size())), token.data(), token.size());
  return true;
}

bool insert_token(Mutant& m) {
  const ByteView token = m.tokens.pick(m.rng);
  if (m.size + token.size() >= wire::kMaxInputSize) return false;
  const uint32_t at = m.rng.below(m.size + 1);
  open_gap(m, at, static_cast<uint32_t>(token.size()));
  std::memcpy(m.data + at, token.data(), token.size());
  return true;
}

template <uint32_t kLeastSize, bool (*kApply)(Mutant&)>
bool from_size(Mutant& m) {
  return m.size >= kLeastSize && kApply(m);
}

constexpr Operator kHavocOperators[] = {
    {"flip_bit", flip_bits<1>},
    {"interesting8", set_interesting<uint8_t>},
    {"interesting16", set_interesting<uint16_t>},
    {"interesting32", set_interesting<uint32_t>},
    {"subtract8", add<uint8_t, -1>},
    {"add8", add<uint8_t, 1>},
    {"subtract16", add<uint16_t, -1>},
    {"add16", add<uint16_t, 1>},
    {"subtract32", add<uint32_t, -1>},
    {"add32", add<uint32_t, 1>},
    {"random_byte", randomise_byte},
    // Twice, so that under a uniform choice inputs tend to shrink.
    {"delete_block", delete_block},
    {"delete_block2", delete_block},
    {"insert_block", insert_block},
    {"overwrite_block", overwrite_block},
    {"overwrite_token", overwrite_token, 1},
    {"insert_token", insert_token, 1},
};

// The least sizes are those of MOPT's release.
constexpr Operator kMoptOperators[] = {
    {"flip_bit", flip_bits<1>},
    {"flip_2_bits", from_size<2, flip_bits<2>>},
    {"flip_4_bits", from_size<2, flip_bits<4>>},
    {"flip8", from_size<4, flip_word<uint8_t>>},
    {"flip16", from_size<8, flip_word<uint16_t>>},
    {"flip32", from_size<8, flip_word<uint32_t>>},
    {"arith8", subtract_then_add<uint8_t>},
    {"arith16", from_size<8, subtract_then_add<uint16_t>>},
    {"arith32", from_size<8, subtract_then_add<uint32_t>>},
    {"interesting8", from_size<4, set_interesting<uint8_t>>},
    {"interesting16", from_size<8, set_interesting<uint16_t>>},
    {"interesting32", from_size<8, set_interesting<uint32_t>>},
    {"random_byte", randomise_byte},
    {"delete_block", delete_block},
    {"insert_block", insert_block},
    {"overwrite_block", overwrite_block},
    {"overwrite_token", overwrite_token, 2},
    {"insert_token", insert_token, 2},
};

}  // namespace

std::span<const Operator> operators_of(OperatorTable table) {
  if (table == OperatorTable::kMopt) return kMoptOperators;
  return kHavocOperators;
}

std::vector<std::string_view> names_of(std::span<const Operator> operators) {
  std::vector<std::string_view> names;
  names.reserve(operators.size());
  for (const Operator& op : operators) names.push_back(op.name);
  return names;
}

OperatorSet usable_operators(std::span<const Operator> operators, const Tokens& tokens) {
  OperatorSet usable = 0;
  for (std::size_t id = 0; id < operators.size(); ++id) {
    usable |= OperatorSet{tokens.size() >= operators[id].tokens_needed} << id;
  }
  return usable;
}

bool splice(ByteView seed, ByteView partner, Rng& rng, Bytes& result) {
  auto end = static_cast<uint32_t>(std::min(seed.size(), partner.size()));
  uint32_t first = 0;
  while (first < end && seed[first] == partner[first]) ++first;
  while (end > first && seed[end - 1] == partner[end - 1]) --end;
  if (end < 3 || end - first < 2) return false;

  const uint32_t cut = first + rng.below(end - 1 - first);
  result.assign(partner.begin(), partner.end());
  std::copy_n(seed.begin(), cut, result.begin());
  return true;
}

}  // namespace beagle
