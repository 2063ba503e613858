#include "engine/stages/word_sweep.h"

#include <algorithm>

#include "base/hash.h"

namespace beagle {
namespace {

constexpr std::size_t kMaxSweptWords = 2048;
constexpr std::size_t kLeaders = 8;

std::size_t write_with(ByteView text, Stretch place, ByteView word, std::uint8_t* result) {
  std::uint8_t* const rest =
      std::ranges::copy(word, std::ranges::copy(text.first(place.begin), result).out).out;
  return static_cast<std::size_t>(std::ranges::copy(text.subspan(place.end), rest).out - result);
}

bool starts_name(ByteView text, std::uint32_t at) {
  return at < text.size() && is_word_byte(text[at]) && text[at] > '9';
}

}  // namespace

std::uint64_t WordSweep::kind_of(ByteView text, Stretch place) const {
  const auto sign = [&](std::uint32_t at) -> std::uint8_t {
    return at < text.size() && text[at] > ' ' && text[at] <= '~' ? text[at] : ' ';
  };
  // The first part of a name that is called is another kind than that of one that is not.
  const bool has_second = sign(place.end) != ' ' && starts_name(text, place.end + 1);
  const std::uint8_t signs[] = {sign(place.begin - 1), sign(place.end),
                                has_second && sign(phrase_at(text, place.end + 1).end) == '('};
  const ByteView before =
      place.begin >= 2 && signs[0] != ' ' ? phrase_at(text, place.begin - 2).in(text) : ByteView{};
  return fnv1a(visit_.tokens().vocabulary().knows(before) ? before : ByteView{}, fnv1a(signs));
}

std::vector<std::size_t> WordSweep::sweep(ByteView text, Stretch place) {
  const std::span<const Bytes> words = visit_.tokens().vocabulary().words();
  const std::size_t count = std::min(words.size(), kMaxSweptWords);
  std::size_t next = visit_.rng().below(static_cast<std::uint32_t>(words.size() - count + 1));
  std::vector<std::pair<std::size_t, std::size_t>> reaches;
  for (const std::size_t end = next + count; next < end && !visit_.over();) {
    Batch& batch = visit_.batch();
    for (visit_.begin_batch(); next + batch.size() < end && visit_.has_room();)
      batch.commit(write_with(text, place, words[next + batch.size()], batch.next_input().data()));
    visit_.explore(Detail::kTrace);
    for (const RunResult& result : batch.results()) reaches.emplace_back(result.trace.size(), next++);
  }
  std::ranges::sort(reaches, std::greater{});
  std::vector<std::size_t> leaders;
  for (std::size_t i = 0; i < std::min(reaches.size(), kLeaders); ++i) leaders.push_back(reaches[i].second);
  return leaders;
}

bool WordSweep::sweep_next(ByteView text) {
  for (Stretch place; place.end < text.size();) {
    place = phrase_at(text, place.end);
    if (!starts_name(text, place.begin) || !swept_.insert(kind_of(text, place)).second) continue;
    const std::vector<std::size_t> leaders = sweep(text, place);
    // In a name of two parts, a right first part shows no new edge until the second is right too.
    if (!starts_name(text, place.end + 1) || (text[place.end] != '.' && text[place.end] != ':')) return true;
    for (const std::size_t leader : leaders) {
      const ByteView word = visit_.tokens().vocabulary().words()[leader];
      Bytes led(text.size() + word.size());
      led.resize(write_with(text, place, word, led.data()));
      sweep(led, phrase_at(led, place.begin + static_cast<std::uint32_t>(word.size()) + 1));
    }
    return true;
  }
  return false;
}

}  // namespace beagle
