#include "engine/corpus/favoured_set.h"

#include <utility>

namespace beagle {

void FavouredSet::compete(SeedId seed, std::span<const std::uint32_t> edges, double weight) {
  if (edges.empty()) return;
  if (seed >= contenders_.size()) contenders_.resize(seed + 1);
  if (edges.back() >= champions_.size()) champions_.resize(edges.back() + 1, kNobody);
  Contender& challenger = contenders_[seed];
  challenger.weight = weight;
  const std::pair standing{rank_of_(seed), weight};

  SeedId unbeaten = seed;  // Neighbouring edges mostly share a champion.
  for (const std::uint32_t edge : edges) {
    SeedId& champion = champions_[edge];
    if (champion == seed || champion == unbeaten) continue;
    if (champion != kNobody) {
      Contender& holder = contenders_[champion];
      if (std::pair{rank_of_(champion), holder.weight} < standing) {
        unbeaten = champion;
        continue;
      }
      if (--holder.titles == 0) holder.edges = std::vector<std::uint32_t>{};
    }
    champion = seed;
    ++challenger.titles;
    stale_ = true;
  }
  if (challenger.titles > 0) challenger.edges.assign(edges.begin(), edges.end());
}

std::uint64_t FavouredSet::rebuild() {
  std::uint64_t steps = champions_.size();
  members_.clear();
  covered_.assign(champions_.size(), 0);
  std::vector<bool> chosen(contenders_.size());
  for (std::size_t edge = 0; edge < champions_.size(); ++edge) {
    const SeedId champion = champions_[edge];
    if (champion == kNobody || covered_[edge] != 0 || chosen[champion]) continue;
    chosen[champion] = true;
    members_.push_back(champion);
    for (const std::uint32_t hit : contenders_[champion].edges) covered_[hit] = 1;
    steps += contenders_[champion].edges.size();
  }
  stale_ = false;
  return steps;
}

}  // namespace beagle
