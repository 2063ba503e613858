#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "engine/feedback/trace.h"

namespace beagle {

/// Chooses few inputs that between them have every (edge, bucket) pair of many.
class Cover {
 public:
  /// Call in order of preference. Only a trace with a pair that no earlier one had is kept in memory.
  void add(std::size_t input, Trace trace);

  /// For each pair, the rarest first, the first input that has it; less those that the others then cover.
  /// In the order added.
  [[nodiscard]] std::vector<std::size_t> choose() const;

  [[nodiscard]] std::size_t pair_count() const { return pair_count_; }

 private:
  struct Pair {
    std::uint32_t inputs = 0;
    /// A position in candidates_.
    std::uint32_t first = 0;
  };
  struct Contender {
    std::size_t input;
    std::vector<Hit> trace;
  };

  std::vector<Pair> pairs_;
  std::vector<Contender> candidates_;
  std::size_t pair_count_ = 0;
};

}  // namespace beagle
