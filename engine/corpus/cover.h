#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "engine/feedback/trace.h"

namespace beagle {

/// Chooses few inputs that between them have every (edge, bucket) pair of many.
class Cover {
 public:
  /// For an input that is kept in any case. Comes before add(), which then passes over its pairs.
  void take_for_granted(Trace trace);
  /// Call in order of preference. Only a trace with a pair that no earlier one had is kept in memory.
  void add(std::size_t input, Trace trace);

  /// For each pair, the rarest first, the first input that has it; less those that the others then cover.
  /// In the order added.
  [[nodiscard]] std::vector<std::size_t> choose() const;

  /// Both leave out what is taken for granted.
  [[nodiscard]] std::size_t pair_count() const { return pair_count_; }
  [[nodiscard]] std::size_t edge_count() const;

 private:
  struct Pair {
    std::uint32_t inputs = 0;
    /// A position in candidates_.
    std::uint32_t first = 0;
    bool granted = false;
  };
  struct Contender {
    std::size_t input;
    std::vector<Hit> trace;
  };

  void make_room(Trace trace);

  std::vector<Pair> pairs_;
  std::vector<Contender> candidates_;
  std::size_t pair_count_ = 0;
};

}  // namespace beagle
