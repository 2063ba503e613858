#pragma once

#include <cstdint>
#include <unordered_set>
#include <vector>

#include "engine/parallel/source.h"

namespace beagle {

/// -F: the corpus of a fuzzer such as libFuzzer. Its names have no order, so each one is remembered.
class ForeignFolder : public Source {
 public:
  using Source::Source;

  void look() override;
  std::optional<Offer> take(Bytes& bytes) override;
  void commit() override { committed_ = taken_.size(); }
  void save(StateWriter& out) const override;
  void load(StateReader& in) override;

 private:
  std::optional<Listing> list_new() override;

  /// Hashes of names. The first `committed_` of `taken_` are saved.
  std::unordered_set<std::uint64_t> offered_;
  std::vector<std::uint64_t> taken_;
  std::size_t committed_ = 0;
};

}  // namespace beagle
