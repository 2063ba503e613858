#include "engine/mutation/operators.h"

#include <algorithm>
#include <cstring>

#include "base/wire/limits.h"
#include "engine/mutation/more_operators.h"
#include "engine/mutation/text_operators.h"
#include "engine/mutation/words.h"

namespace beagle {
namespace {

using std::uint16_t;
using std::uint32_t;
using std::uint8_t;

uint8_t fill_byte(Mutant& m) {
  return m.rng.coin() ? static_cast<uint8_t>(m.rng.below(256)) : m.data[m.source_for(1)];
}

template <uint32_t kCount>
bool flip_bits(Mutant& m) {
  uint32_t first = m.rng.below(m.size * 8 - kCount + 1);
  if (kCount == 1 && m.focus_width < m.size) first = m.offset_for(1) * 8 + first % 8;
  for (uint32_t bit = first; bit < first + kCount; ++bit) {
    m.data[bit / 8] ^= static_cast<uint8_t>(128 >> (bit % 8));
  }
  return true;
}

template <typename Word>
bool flip_word(Mutant& m) {
  if (m.size < sizeof(Word)) return false;
  uint8_t* at = m.place_for(sizeof(Word));
  store_word(at, static_cast<Word>(~load_word<Word>(at)));
  return true;
}

template <typename Word>
bool set_interesting(Mutant& m) {
  if (m.size < sizeof(Word)) return false;
  constexpr auto kCount = static_cast<uint32_t>(interesting_values(sizeof(Word)).size());
  const auto value = static_cast<Word>(kInterestingValues[m.rng.below(kCount)]);
  const bool big_endian = sizeof(Word) > 1 && m.rng.coin();
  store_word(m.place_for(sizeof(Word)), swap_bytes_if(big_endian, value));
  return true;
}

template <typename Word, int kSign>
bool add(Mutant& m) {
  if (m.size < sizeof(Word)) return false;
  uint8_t* at = m.place_for(sizeof(Word));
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
  uint8_t* at = m.place_for(1);
  *at ^= static_cast<uint8_t>(1 + m.rng.below(255));
  return true;
}

bool delete_block(Mutant& m) {
  if (m.size < 2) return false;
  const uint32_t length = m.block_length(m.size - 1);
  m.erase(m.offset_for(length), length);
  return true;
}

/// Inserts the `length` bytes at `from`, which may lie on both sides of `at`.
void insert_copy(Mutant& m, uint32_t at, uint32_t from, uint32_t length) {
  m.open_gap(at, length);
  const uint32_t before_gap = from < at ? std::min(length, at - from) : 0;
  std::memcpy(m.data + at, m.data + from, before_gap);
  std::memcpy(m.data + at + before_gap, m.data + from + before_gap + length, length - before_gap);
}

bool insert_block(Mutant& m) {
  if (m.size + HavocShape::kMaxBlock >= wire::kMaxInputSize) return false;
  // AFL never inserts at the very end.
  const uint32_t at = m.offset_for(m.shape.classic() ? 1 : 0);
  if (m.rng.below(4) != 0) {
    const uint32_t length = m.block_length(m.size);
    insert_copy(m, at, m.source_for(length), length);
  } else {
    const uint32_t length = m.block_length(HavocShape::kMaxBlock);
    const uint8_t fill = fill_byte(m);
    m.open_gap(at, length);
    std::memset(m.data + at, fill, length);
  }
  return true;
}

bool overwrite_block(Mutant& m) {
  if (m.size < 2) return false;
  const uint32_t length = m.block_length(m.size - 1);
  uint8_t* to = m.place_for(length);
  if (m.rng.below(4) != 0) {
    std::memmove(to, m.data + m.source_for(length), length);
  } else {
    std::memset(to, fill_byte(m), length);
  }
  return true;
}

bool overwrite_token(Mutant& m) { return m.overwrite(m.tokens.pick(m.rng)); }

bool insert_token(Mutant& m) { return m.insert(m.tokens.pick(m.rng)); }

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

    {"insert_byte", insert_byte},
    {"delete_byte", delete_byte},
    {"append_bytes", append_bytes},
    {"swap_blocks", swap_blocks},
    {"repeat_block", repeat_block},
    {"overwrite_other", overwrite_from_donor},
    {"align_other", align_with_donor},
    {"insert_other", insert_from_donor},
    {"change_number", change_number},
    {"insert_number", insert_number},
    {"replace_operand", replace_operand, 0, Needs::kOperands},
    {"overwrite_operand", overwrite_operand, 0, Needs::kOperands},
    {"insert_operand", insert_operand, 0, Needs::kOperands},

    {"replace_word", replace_word, 0, Needs::kText},
    {"insert_word", insert_word, 0, Needs::kText},
    {"replace_phrase", replace_phrase, 0, Needs::kText},
    {"insert_phrase", insert_phrase, 0, Needs::kText},
    {"delete_phrase", delete_phrase, 0, Needs::kText},
    {"replace_group", replace_group, 0, Needs::kText},
    {"nest_group", nest_group, 0, Needs::kText},
    {"insert_line", insert_line, 0, Needs::kText},
    {"insert_fragment", insert_fragment, 0, Needs::kFragments},
};
constexpr std::size_t kAflOperators = 17;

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

bool has(const Tokens& tokens, Needs needs) {
  switch (needs) {
    case Needs::kOperands:
      return !tokens.operands().empty();
    case Needs::kText:
      return tokens.vocabulary().is_for_text();
    case Needs::kFragments:
      return tokens.vocabulary().is_for_text() && tokens.vocabulary().has_fragments();
    case Needs::kNothing:
      break;
  }
  return true;
}

}  // namespace

std::span<const Operator> operators_of(OperatorTable table, bool classic) {
  if (table == OperatorTable::kMopt) return kMoptOperators;
  return std::span{kHavocOperators}.first(classic ? kAflOperators : std::size(kHavocOperators));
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
    const Operator& op = operators[id];
    const bool supplied = tokens.size() >= op.tokens_needed && has(tokens, op.needs);
    usable |= OperatorSet{supplied} << id;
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
