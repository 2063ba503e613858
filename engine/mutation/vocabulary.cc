#include "engine/mutation/vocabulary.h"

#include <utility>

#include "base/hash.h"

namespace beagle {
namespace {

constexpr std::uint32_t kNeighbours = 16;
constexpr std::uint32_t kMaxFragments = 4096;

}  // namespace

void Vocabulary::set_words(std::vector<Bytes> words) {
  words_ = std::move(words);
  places_.clear();
  for (std::uint32_t index = 0; index < words_.size(); ++index) places_[fnv1a(words_[index])] = index;
}

bool Vocabulary::knows(ByteView word) const { return places_.contains(fnv1a(word)); }

ByteView Vocabulary::pick_word(ByteView like, Rng& rng) const {
  const auto count = static_cast<std::uint32_t>(words_.size());
  const auto place = rng.coin() ? places_.find(fnv1a(like)) : places_.end();
  const std::uint32_t index =
      place != places_.end() ? place->second + rng.below(2 * kNeighbours + 1) - kNeighbours : count;
  return words_[index < count ? index : rng.below(count)];
}

void Vocabulary::add_fragment(Bytes fragment, Rng& rng) {
  (fragments_.size() < kMaxFragments ? fragments_.emplace_back() : fragments_[rng.below(kMaxFragments)]) =
      std::move(fragment);
}

}  // namespace beagle
