#pragma once

#include <unordered_set>
#include <vector>

#include "engine/mutation/text.h"
#include "engine/stages/visit.h"

namespace beagle {

/// Tries every word of the program in the place of a word of some text, once for each kind of place.
class WordSweep {
 public:
  explicit WordSweep(Visit& visit) : visit_{visit} {}

  /// Sweeps the first place in `text` of a new kind, and gives false if it has none. Needs a begun operation.
  bool sweep_next(ByteView text);

 private:
  /// The signs on both sides, and the word before if the program knows it.
  [[nodiscard]] std::uint64_t kind_of(ByteView text, Stretch place) const;
  /// Gives the indexes of the few words that took the target furthest.
  std::vector<std::size_t> sweep(ByteView text, Stretch place);

  Visit& visit_;
  std::unordered_set<std::uint64_t> swept_;
};

}  // namespace beagle
