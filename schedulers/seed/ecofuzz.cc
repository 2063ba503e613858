#include "schedulers/seed/ecofuzz.h"

#include <algorithm>
#include <cmath>

namespace beagle {

void EcoFuzzSeedScheduler::report_added(const SeedInfo& seed) {
  seeds_.add(seed.id, {.length = seed.length, .path_hash = seed.path_hash, .fuzzed = seed.fuzzed});
}

void EcoFuzzSeedScheduler::report_paths(SeedId parent, std::span<const std::uint32_t> path_hashes) {
  EcoFuzzSeed& row = seeds_[parent];
  row.runs += path_hashes.size();
  row.self_transitions +=
      static_cast<std::uint64_t>(std::count(path_hashes.begin(), path_hashes.end(), row.path_hash));
}

double EcoFuzzSeedScheduler::reward(SeedId seed) const {
  const EcoFuzzSeed& row = seeds_[seed];
  if (row.runs == 0) return 1;
  const double staying = static_cast<double>(row.self_transitions) / static_cast<double>(row.runs);
  return 1 - staying / (std::floor(std::sqrt(seed)) + 1);
}

std::optional<SeedId> EcoFuzzSeedScheduler::best_unmarked() const {
  std::optional<SeedId> best;
  double best_reward = 0;
  for (const SeedId id : seeds_.ids()) {
    if (seeds_[id].marked) continue;
    const double estimate = reward(id);
    if (best && estimate <= best_reward) continue;
    best = id;
    best_reward = estimate;
  }
  return best;
}

SeedId EcoFuzzSeedScheduler::select(Rng& /*rng*/) {
  for (const SeedId id : seeds_.ids()) {
    if (!seeds_[id].fuzzed) return id;
  }
  for (;; ++cycle_) {
    if (const std::optional<SeedId> best = best_unmarked()) {
      seeds_[*best].marked = true;
      return *best;
    }
    for (const SeedId id : seeds_.ids()) seeds_[id].marked = false;
  }
}

}  // namespace beagle
