#pragma once

#include <set>

#include "engine/execution/batch.h"

namespace beagle {

/// The edges in which two fresh runs of one input have differed, as when the program reads the clock. They
/// say nothing against rewinding.
class WaveringEdges {
 public:
  void learn(Trace one, Trace other) {
    compare_traces(one, other, [this](std::uint32_t edge, std::uint8_t left, std::uint8_t right) {
      if (left != right) edges_.insert(edge);
    });
  }

  /// Whether two runs ended alike, and differ in no other edge.
  [[nodiscard]] bool agree(const RunResult& one, const RunResult& other) const {
    if (one.outcome != other.outcome || one.signal != other.signal) return false;
    if (one.path_hash == other.path_hash) return true;
    bool excused = !edges_.empty();
    compare_traces(one.trace, other.trace, [&](std::uint32_t edge, std::uint8_t left, std::uint8_t right) {
      excused = excused && (left == right || edges_.contains(edge));
    });
    return excused;
  }

 private:
  std::set<std::uint32_t> edges_;
};

}  // namespace beagle
