#include "schedulers/energy/brief.h"

#include <algorithm>

namespace beagle {
namespace {

/// Choosing a seed takes time in proportion to the queue, so visits grow with a large one.
constexpr std::size_t kSeedsPerRun = 16;
/// Each visit to a seed is twice as long as the last, this many times.
constexpr std::uint64_t kMaxDoublings = 3;
/// A slow seed may be the only way into some code, and a fast one is often rejected at once.
constexpr double kLeastPace = 1.0 / 16;
constexpr double kGreatestPace = 2;

/// Splicing finds about half as much per run as havoc. Its attempts together get this part of the two's runs,
/// unless the request has shares.
constexpr double kSplicePart = 0.2;
constexpr double kGreatestSplicePart = 0.5;
constexpr std::uint32_t kBriefSpliceAttempts = 4;

}  // namespace

void BriefEnergy::report_added(const SeedInfo& seed) {
  AflEnergy::report_added(seed);
  typical_.add(seed.cost);
}

VisitPlan BriefEnergy::select(const VisitRequest& visit, Rng& rng) {
  const VisitPlan due = AflEnergy::select(visit, rng);
  const Seed& seed = seeds()[visit.seed];
  const std::size_t first = std::max<std::size_t>(kFirstRuns, seeds().size() / kSeedsPerRun);
  const double pace = std::clamp(typical_.pace(seed.cost), kLeastPace, kGreatestPace);
  const double runs =
      static_cast<double>(first << std::min(seed.visits, kMaxDoublings)) * pace / (1 - kSplicePart);
  const double part =
      visit.shares
          ? std::min(visit.shares->splice / (visit.shares->splice + visit.shares->havoc), kGreatestSplicePart)
          : kSplicePart;
  const auto whole = [](double count) { return static_cast<std::uint32_t>(std::lround(count)); };
  return {.deterministic_runs = due.deterministic_runs,
          .havoc_runs = whole(runs * (1 - part)),
          .splice_attempts = due.splice_attempts > 0 ? kBriefSpliceAttempts : 0,
          .splice_runs = whole(std::ceil(runs * part / kBriefSpliceAttempts - 0.01))};
}

}  // namespace beagle
