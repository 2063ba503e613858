#include "schedulers/energy/ecofuzz.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace beagle {
namespace {

constexpr double kLeastRate = 0.1;
constexpr double kGreatestRate = 1.5;
constexpr double kRegretWithoutFind = 1.1;

}  // namespace

void EcoFuzzEnergy::report_added(const SeedInfo& seed) {
  seeds_.add(seed.id, {.path_hash = seed.path_hash});
  paths_.add_seed(seed.path_hash);
}

std::uint64_t EcoFuzzEnergy::energy(const Seed& seed) const {
  std::uint64_t cost = totals_.runs / (totals_.finds > 0 ? totals_.finds : seeds_.size());
  if (cost == 0) cost = 1024;
  if (seed.runs > 0) return std::min(seed.found ? seed.runs : 2 * seed.runs, 16 * cost);
  const std::uint64_t frequency = paths_.frequency(seed.path_hash);
  if (frequency > cost) return cost / 4;
  return frequency > cost / 2 ? cost / 2 : cost;
}

VisitPlan EcoFuzzEnergy::select(const VisitRequest& visit, Rng& /*rng*/) {
  const double runs = static_cast<double>(energy(seeds_[visit.seed])) * totals_.rate;
  return {.havoc_runs = static_cast<std::uint32_t>(
              std::clamp<double>(runs, 16, std::numeric_limits<std::uint32_t>::max()))};
}

void EcoFuzzEnergy::report_stage(const StageReport& stage) {
  if (stage.runs == 0) return;
  totals_.runs += stage.runs;
  totals_.finds += stage.finds;
  seeds_[stage.seed].runs = stage.runs;
  seeds_[stage.seed].found = stage.finds > 0;

  const double regret = stage.finds > 0
                            ? static_cast<double>(stage.last_find_run) / static_cast<double>(stage.runs)
                            : kRegretWithoutFind;
  const auto samples = static_cast<double>(totals_.samples);
  totals_.rate = std::clamp((samples * totals_.rate + regret) / (samples + 1), kLeastRate, kGreatestRate);
  totals_.samples = std::min<std::uint64_t>(totals_.samples + 1, seeds_.size() / 100);
}

void EcoFuzzEnergy::save(StateWriter& out) const {
  Totals{totals_}.each_saved(FieldWriter{out});
  paths_.save(out);
  seeds_.save(out);
}

void EcoFuzzEnergy::load(StateReader& in) {
  Totals totals;
  totals.each_saved(FieldReader{in});
  StateReader::require(totals.rate >= kLeastRate && totals.rate <= kGreatestRate);
  PathCounts paths = paths_.loaded(in);
  seeds_.load(in);
  paths_ = std::move(paths);
  totals_ = totals;
}

}  // namespace beagle
