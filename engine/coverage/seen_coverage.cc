#include "engine/coverage/seen_coverage.h"

#include "base/wire/limits.h"

namespace beagle {

SeenCoverage::SeenCoverage() : memory_{"beagle-seen", wire::kMaxEdges, SharedMemory::Others::kRead} {}

Novelty SeenCoverage::novelty(Trace trace) const {
  Novelty result = Novelty::kNone;
  for (const Hit hit : trace) {
    const std::uint8_t seen = buckets(edge_of(hit));
    if (seen == 0) return Novelty::kNewEdge;
    if ((bucket_of(hit) & ~seen) != 0) result = Novelty::kNewCount;
  }
  return result;
}

Novelty SeenCoverage::add(Trace trace) {
  const Novelty result = novelty(trace);
  if (result == Novelty::kNone) return result;
  for (const Hit hit : trace) {
    std::uint8_t& seen = memory_.data()[edge_of(hit)];
    if (seen == 0) ++edges_seen_;
    seen |= bucket_of(hit);
  }
  return result;
}

void SeenCoverage::mark_unstable(std::uint32_t edge) {
  if (edge >= unstable_.size()) unstable_.resize(edge + 1);
  if (unstable_[edge]) return;
  unstable_[edge] = true;
  ++edges_unstable_;
  if (buckets(edge) == 0) ++edges_seen_;
  memory_.data()[edge] = 0xff;
}

}  // namespace beagle
