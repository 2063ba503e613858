#include "llvm_mode/runtime/scores.h"

#include "llvm_mode/runtime/system.h"

namespace beagle::runtime {
namespace {

const Connection* scorer;

std::uint32_t spread(std::uint64_t key, std::uint32_t limit) {
  return static_cast<std::uint32_t>(key * 0x9e3779b97f4a7c15 >> 40) % limit;
}

/// What has been seen is left out, so that an ordinary run writes nothing and has nothing to be scanned.
void reach(std::uint32_t feature, std::uint32_t bucket) {
  constexpr std::uint8_t kLeastCounts[] = {1, 2, 3, 4, 8, 16, 32, 128};
  wire::Coverage& map = *scorer->coverage;
  if ((scorer->seen[feature] >> bucket & 1) != 0 || map.counters[feature] >= kLeastCounts[bucket]) return;
  map.counters[feature] = kLeastCounts[bucket];
  if (feature - wire::kFeatures.first >= map.feature_count)
    map.feature_count = feature - wire::kFeatures.first + 1;
}

void score(std::uint64_t key, std::uint32_t level) {
  const std::uint32_t slot = spread(key, wire::kScores.size / wire::kCountersPerScore);
  reach(wire::kScores.first + slot * wire::kCountersPerScore + level / 8, level % 8);
}

std::uint32_t bit_width(std::uint64_t value) {
  return value == 0 ? 0 : 64 - static_cast<std::uint32_t>(__builtin_clzll(value));
}

}  // namespace

void score_for(const Connection* fuzzer) { scorer = fuzzer; }

bool is_scoring() { return scorer != nullptr; }

void score_integers(wire::ComparisonSite site, std::uint64_t left, std::uint64_t right) {
  const std::uint64_t mask = UINT64_MAX >> (64 - 8 * site.width);
  // An order is nearer by the shorter way round, which holds with a sign or without.
  const std::uint32_t distance = (site.traits & wire::kComparesOrder) != 0
                                     ? bit_width(smaller((left - right) & mask, (right - left) & mask))
                                     : static_cast<std::uint32_t>(__builtin_popcountll(left ^ right));
  score(site.id, wire::kTopScore - smaller(distance, wire::kTopScore));
}

void score_prefix(wire::ComparisonSite site, std::uint64_t goal, std::uint64_t matched, bool equal) {
  if (matched == 0 && !equal) return;
  score(site.id ^ goal << 32,
        equal ? wire::kTopScore
              : static_cast<std::uint32_t>(smaller<std::uint64_t>(matched, wire::kTopScore - 1)));
}

void note_cell(std::uint32_t table, std::uint64_t offset) {
  // Neighbouring cells stay neighbours, so that one table's never collide.
  reach(wire::kCells.first +
            static_cast<std::uint32_t>((spread(table, wire::kCells.size) + offset) % wire::kCells.size),
        0);
}

}  // namespace beagle::runtime
