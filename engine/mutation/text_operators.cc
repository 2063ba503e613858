#include "engine/mutation/text_operators.h"

#include <array>

#include "engine/mutation/text.h"

namespace beagle {
namespace {

using std::uint32_t;
using std::uint8_t;

/// Text being put together outside the input. What does not fit is dropped.
class Draft {
 public:
  Draft& operator<<(ByteView more) {
    if (size_ + more.size() > bytes_.size()) return *this;
    std::ranges::copy(more, bytes_.data() + size_);
    size_ += more.size();
    return *this;
  }
  Draft& operator<<(uint8_t byte) { return *this << ByteView{&byte, 1}; }
  [[nodiscard]] ByteView bytes() const { return {bytes_.data(), size_}; }

 private:
  std::array<uint8_t, std::size_t{2} * kLongestStretch> bytes_;
  std::size_t size_ = 0;
};

ByteView text_of(const Mutant& m) { return {m.data, m.size}; }
uint32_t donor_place(Mutant& m) { return m.rng.below(static_cast<uint32_t>(m.donor.size())); }

Stretch own_phrase(Mutant& m, uint32_t longest) {
  const uint32_t at = m.offset_for(1);
  return phrase_at(text_of(m), at, m.rng.below(longest));
}

ByteView donor_phrase(Mutant& m) {
  const uint32_t at = donor_place(m);
  return phrase_at(m.donor, at, m.rng.below(1U << m.rng.below(5))).in(m.donor);
}

/// Takes in the word that `group` follows, which often names a function.
Stretch with_name(ByteView text, Stretch group) {
  if (group.begin == 0 || !is_word_byte(text[group.begin - 1])) return group;
  return {phrase_at(text, group.begin - 1).begin, group.end};
}

/// A place between two words or signs.
uint32_t boundary(Mutant& m) {
  const Stretch phrase = own_phrase(m, 1);
  return m.rng.coin() ? phrase.begin : phrase.end;
}

ByteView some_word(Mutant& m, ByteView like) {
  const uint32_t source = m.rng.below(8);
  if (source < 4 && m.tokens.vocabulary().has_words()) return m.tokens.vocabulary().pick_word(like, m.rng);
  if (source % 4 == 0 && m.tokens.size() > 0) return m.tokens.pick(m.rng);
  const uint32_t at = donor_place(m);
  return word_near(m.donor, at).value_or(Stretch{at, at + 1}).in(m.donor);
}

/// Replaces `old`, with spaces where two words would otherwise become one.
bool put(Mutant& m, Stretch old, ByteView text) {
  if (text.empty()) return false;
  Draft draft;
  if (old.begin > 0 && is_word_byte(m.data[old.begin - 1]) && is_word_byte(text.front())) draft << ' ';
  draft << text;
  if (old.end < m.size && is_word_byte(m.data[old.end]) && is_word_byte(text.back())) draft << ' ';
  return !draft.bytes().empty() && m.replace(old.begin, old.size(), draft.bytes());
}

bool put_at(Mutant& m, uint32_t at, ByteView text) { return put(m, {at, at}, text); }

bool put_line(Mutant& m, Draft& line) {
  const Stretch own = line_at(text_of(m), m.offset_for(1));
  if (line.bytes().empty()) return false;
  if (line.bytes().back() != '\n') line << '\n';
  const uint32_t at = m.rng.coin() ? own.begin : own.end;
  return put(m, m.rng.below(4) == 0 ? own : Stretch{at, at}, line.bytes());
}

void write_fragment(Mutant& m, Draft& draft, bool may_nest) {
  for (const uint8_t byte : m.tokens.vocabulary().pick_fragment(m.rng)) {
    if (byte != Vocabulary::kGap) {
      draft << byte;
      continue;
    }
    const uint32_t filling = m.rng.below(8);
    if (filling == 0) draft << some_word(m, {});
    if (filling == 1) draft << donor_phrase(m);
    if (filling == 2 && may_nest) write_fragment(m, draft, false);
  }
}

}  // namespace

bool replace_word(Mutant& m) {
  const std::optional<Stretch> word = word_near(text_of(m), m.offset_for(1));
  return word && put(m, *word, some_word(m, word->in(text_of(m))));
}

bool insert_word(Mutant& m) {
  const std::optional<Stretch> own = word_near(text_of(m), m.offset_for(1));
  const ByteView word = some_word(m, own.value_or(Stretch{}).in(text_of(m)));
  if (!own || m.rng.coin()) return put_at(m, boundary(m), word);
  const uint32_t after = phrase_at(m.donor, donor_place(m)).end;
  const uint8_t separator = after < m.donor.size() && !is_word_byte(m.donor[after]) ? m.donor[after] : ' ';
  Draft draft;
  return m.rng.coin() ? put_at(m, own->end, (draft << separator << word).bytes())
                      : put_at(m, own->begin, (draft << word << separator).bytes());
}

bool replace_phrase(Mutant& m) {
  const Stretch old = own_phrase(m, 1U << m.rng.below(4));
  return put(m, old, donor_phrase(m));
}

bool insert_phrase(Mutant& m) {
  const uint32_t at = boundary(m);
  return put_at(m, at, donor_phrase(m));
}

bool delete_phrase(Mutant& m) {
  const Stretch old = own_phrase(m, 1U << m.rng.below(5));
  if (old.size() == m.size) return false;
  m.erase(old.begin, old.size());
  return true;
}

bool replace_group(Mutant& m) {
  const std::optional<Stretch> group = group_near(m.donor, donor_place(m));
  const bool for_word = m.rng.coin();
  const std::optional<Stretch> old = (for_word ? word_near : group_near)(text_of(m), m.offset_for(1));
  return group && old && put(m, *old, (for_word ? with_name(m.donor, *group) : *group).in(m.donor));
}

bool nest_group(Mutant& m) {
  const std::optional<Stretch> group = group_near(text_of(m), m.offset_for(1));
  if (!group) return false;
  const uint32_t inside = group->begin + 1 + m.rng.below(group->size() - 1);
  const Stretch old = is_word_byte(m.data[inside]) ? phrase_at(text_of(m), inside) : Stretch{inside, inside};
  return put(m, old, (m.rng.coin() ? with_name(text_of(m), *group) : *group).in(text_of(m)));
}

bool insert_line(Mutant& m) {
  Draft line;
  return put_line(m, line << line_at(m.donor, donor_place(m)).in(m.donor));
}

bool insert_fragment(Mutant& m) {
  if (!m.tokens.vocabulary().has_fragments()) return false;
  Draft draft;
  write_fragment(m, draft, true);
  switch (m.rng.below(4)) {
    case 0:
      return put(m, own_phrase(m, 1), draft.bytes());
    case 1:
      return put_at(m, boundary(m), draft.bytes());
    default:
      return put_line(m, draft);
  }
}

}  // namespace beagle
