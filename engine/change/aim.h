#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/change/diff.h"
#include "engine/feedback/trace.h"

namespace beagle {

/// How near each edge of a program is to its changed lines. The changed lines of one function are one goal.
class Aim {
 public:
  /// A run that hits the edge is this many branches and calls short of the goal; 0 if it has reached it.
  struct Approach {
    std::uint32_t goal;
    std::uint32_t distance;
  };

  Aim(const ChangedLines& diff, const SourceMap& map);

  [[nodiscard]] std::uint32_t goals() const { return goals_; }
  [[nodiscard]] std::span<const Approach> approaches(std::uint32_t edge) const {
    return edge < by_edge_.size() ? by_edge_[edge] : std::span<const Approach>{};
  }
  /// Whether the run has reached a changed line.
  [[nodiscard]] bool is_reached_by(Trace trace) const;

 private:
  std::uint32_t goals_ = 0;
  std::vector<std::vector<Approach>> by_edge_;
  /// By edge: it is at no distance from some goal.
  std::vector<std::uint8_t> arrives_;
};

}  // namespace beagle
