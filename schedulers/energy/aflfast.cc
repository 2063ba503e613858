#include "schedulers/energy/aflfast.h"

#include <algorithm>
#include <array>
#include <bit>

namespace beagle {
namespace {

constexpr std::uint64_t kMaxFactor = 32;
/// From this many visits on, 2^s is no longer computed.
constexpr std::uint64_t kManyVisits = 16;

std::uint64_t fast(const PathUse& use) {
  if (use.visits >= kManyVisits) return kMaxFactor / std::bit_ceil(use.frequency);
  return (std::uint64_t{1} << use.visits) / use.frequency;
}

std::uint64_t cut_off_exponential(const PathUse& use) {
  if (use.frequency > use.mean_frequency) return 0;
  return use.visits >= kManyVisits ? kMaxFactor : std::uint64_t{1} << use.visits;
}

constexpr std::array<PowerSchedule, 6> kSchedules = {{
    {"explore", "AFL's score as it is", [](const PathUse&) -> std::uint64_t { return 1; }},
    {"fast", "doubles with each visit, divided by the path's frequency", fast},
    {"coe", "doubles with each visit; nothing for paths more frequent than the mean", cut_off_exponential},
    {"lin", "visits divided by the path's frequency",
     [](const PathUse& use) { return use.visits / use.frequency; }},
    {"quad", "visits squared, divided by the path's frequency",
     [](const PathUse& use) { return use.visits * use.visits / use.frequency; }},
    {"exploit", "32 times AFL's score, up to its cap", [](const PathUse&) { return kMaxFactor; }},
}};

}  // namespace

std::span<const PowerSchedule> power_schedules() { return kSchedules; }

void AflFastEnergy::report_added(const SeedInfo& seed) {
  AflEnergy::report_added(seed);
  paths_.add_seed(seed.path_hash);
}

std::uint64_t AflFastEnergy::champion_rank(SeedId seed) const {
  return std::bit_ceil(paths_.frequency(seeds()[seed].path_hash));
}

std::uint64_t AflFastEnergy::factor(const Seed& seed) const {
  // The formulas can give every seed 0 for good, and the campaign would spin without a run.
  if (last_cycle_was_idle()) return 1;
  return std::min(kMaxFactor, schedule_.factor({.visits = seed.visits,
                                                .frequency = paths_.frequency(seed.path_hash),
                                                .mean_frequency = paths_.total() / seeds().size()}));
}

void AflFastEnergy::save(StateWriter& out) const {
  paths_.save(out);
  AflEnergy::save(out);
}

void AflFastEnergy::load(StateReader& in) {
  PathCounts paths = paths_.loaded(in);
  AflEnergy::load(in);
  paths_ = std::move(paths);
}

}  // namespace beagle
