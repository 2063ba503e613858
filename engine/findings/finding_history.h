#pragma once

#include <cstdint>
#include <vector>

#include "base/state.h"
#include "engine/feedback/trace.h"

namespace beagle {

/// AFL's test of whether a crash or a hang is like the earlier ones: it is new if it hits an edge that none
/// of them hit, or misses one that they all hit. Counts play no part.
class FindingHistory {
 public:
  [[nodiscard]] bool is_new(Trace trace) const;
  void add(Trace trace);

  void save(StateWriter& out) const;
  void load(StateReader& in);

 private:
  enum HitBy : std::uint8_t { kNone, kSome, kAll };

  /// A HitBy for each edge.
  std::vector<std::uint8_t> hit_by_;
  /// The edges that are kAll.
  std::vector<std::uint32_t> common_;
  bool empty_ = true;
};

}  // namespace beagle
