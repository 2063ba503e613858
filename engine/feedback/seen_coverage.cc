#include "engine/feedback/seen_coverage.h"

#include <algorithm>
#include <utility>

#include "base/wire/features.h"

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

bool SeenCoverage::add_feature(Hit hit) {
  std::uint8_t& seen = memory_.data()[edge_of(hit)];
  return (bucket_of(hit) & ~std::exchange(seen, seen | bucket_of(hit))) != 0;
}

void SeenCoverage::swap_edges(Bytes& other) { std::swap_ranges(other.begin(), other.end(), memory_.data()); }

void SeenCoverage::ignore_features() {
  std::fill_n(memory_.data() + wire::kFeatures.first, wire::kFeatures.size, 0xff);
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
