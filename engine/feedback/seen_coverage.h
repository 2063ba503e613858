#pragma once

#include <cstdint>
#include <vector>

#include "base/bytes.h"
#include "base/shared_memory.h"
#include "engine/feedback/trace.h"

namespace beagle {

enum class Novelty : std::uint8_t { kNone, kNewFeature, kNewCount, kNewEdge };

/// Every (edge, bucket) pair that the campaign has seen. Targets map it read-only, to test their own runs.
class SeenCoverage {
 public:
  SeenCoverage();

  [[nodiscard]] Novelty novelty(Trace trace) const;
  /// Returns what was new in `trace`.
  Novelty add(Trace trace);
  /// For a hit in wire::kFeatures, which is no edge. Says whether it was new.
  bool add_feature(Hit hit);
  /// Exchanges the buckets of the first edges with `other`'s, for a batch that is to be novel by those.
  void swap_edges(Bytes& other);
  /// From now on no extra feature is new.
  void ignore_features();
  /// Gives up on an edge whose count varies by itself: no bucket of it is new from now on.
  void mark_unstable(std::uint32_t edge);

  /// The bucket bits seen for `edge`.
  [[nodiscard]] std::uint8_t buckets(std::uint32_t edge) const { return memory_.data()[edge]; }
  [[nodiscard]] bool unstable(std::uint32_t edge) const { return edge < unstable_.size() && unstable_[edge]; }
  [[nodiscard]] std::uint32_t edges_seen() const { return edges_seen_; }
  [[nodiscard]] std::uint32_t edges_unstable() const { return edges_unstable_; }
  [[nodiscard]] const SharedMemory& memory() const { return memory_; }

 private:
  SharedMemory memory_;
  std::vector<bool> unstable_;
  std::uint32_t edges_seen_ = 0;
  std::uint32_t edges_unstable_ = 0;
};

}  // namespace beagle
