#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "base/bytes.h"
#include "base/rng.h"

namespace beagle {

/// What the operators for text know of the target's language.
class Vocabulary {
 public:
  /// Marks the places in a fragment where anything may stand.
  static constexpr std::uint8_t kGap = 0;

  void count_entry(bool is_text) { lead_of_text_ += is_text ? 3 : -1; }
  /// Over a quarter of the counted entries are text. Even a reader of text has edges that only other bytes
  /// reach.
  [[nodiscard]] bool is_for_text() const { return lead_of_text_ > 0; }

  /// The program's, in the order of its source. None is empty.
  void set_words(std::vector<Bytes> words);
  [[nodiscard]] bool has_words() const { return !words_.empty(); }
  [[nodiscard]] std::span<const Bytes> words() const { return words_; }
  [[nodiscard]] bool knows(ByteView word) const;
  /// Often a neighbour of `like`, since a program lists the words of one kind together. Needs has_words().
  [[nodiscard]] ByteView pick_word(ByteView like, Rng& rng) const;

  /// Text that reached new code, with gaps for what it did not need. Not empty.
  void add_fragment(Bytes fragment, Rng& rng);
  [[nodiscard]] bool has_fragments() const { return !fragments_.empty(); }
  [[nodiscard]] ByteView pick_fragment(Rng& rng) const {
    return fragments_[rng.below(static_cast<std::uint32_t>(fragments_.size()))];
  }

 private:
  std::int64_t lead_of_text_ = 0;
  std::vector<Bytes> words_;
  /// By the hash of a word, its index.
  std::unordered_map<std::uint64_t, std::uint32_t> places_;
  std::vector<Bytes> fragments_;
};

}  // namespace beagle
