#include "schedulers/seed/rare_distance.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "schedulers/work.h"

namespace beagle {
namespace {

constexpr double kUnscored = std::numeric_limits<double>::infinity();
/// An edge is rare for the first seeds that hit it, which bounds the pool. A later seed keeps its rarest few.
constexpr std::uint32_t kRareSeeds = 32;
constexpr std::size_t kLeastRareEdges = 32;
/// What an edge is taken to have had before any visit.
constexpr double kPriorRuns = 256;
/// Added to every length, since the first few bytes make no seed harder to mutate.
constexpr double kFreeBytes = 16;
/// The fuzzer that found an edge is at work on it. This keeps the workers of a team apart.
constexpr double kForeignWeight = 0.25;
/// Each visit lowers most scores a little, and finding the very best could mean working all of them out
/// again.
constexpr int kMaxRescorings = 24;
/// A cycle is as many visits as there are favoured seeds, and half as many again.
constexpr std::uint64_t kLeastCycleVisits = 32;

}  // namespace

void RareDistanceScheduler::report_added(const SeedInfo& seed) {
  if (!seed.edges.empty() && seed.edges.back() >= edges_.size())
    edges_.resize(seed.edges.back() + std::size_t{1});
  const std::size_t first = pool_.size();
  std::size_t rare = 0;
  for (const std::uint32_t edge : seed.edges) {
    if (edges_[edge].seeds++ == 0) edges_[edge].foreign = seed.imported;
    rare += edges_[edge].seeds <= kRareSeeds;
  }
  pool_.insert(pool_.end(), seed.edges.begin(), seed.edges.end());
  const std::size_t count = std::min(std::max(rare, kLeastRareEdges), seed.edges.size());
  const std::span own = std::span{pool_}.subspan(first);
  std::ranges::nth_element(own, own.subspan(count).begin(), {}, [&](std::uint32_t edge) {
    return std::uint64_t{edges_[edge].seeds} << 32 | edge;
  });
  std::ranges::sort(own.first(count));
  pool_.resize(first + count);
  seeds_.add(seed.id, {.length = seed.length,
                       .cost = seed.cost,
                       .first_edge = first,
                       .edge_count = count,
                       .visits = seed.fuzzed ? 1U : 0U});
  rank(seed.id, kUnscored);
}

void RareDistanceScheduler::report_trimmed(SeedId seed, std::uint32_t length, std::uint64_t cost) {
  seeds_[seed].length = length;
  seeds_[seed].cost = cost;
  rank(seed, kUnscored);
}

void RareDistanceScheduler::report_favoured(std::span<const SeedId> favoured) {
  for (const SeedId id : favoured) {
    if (!seeds_[id].favoured) rank(id, kUnscored);
  }
  seeds_.set_favoured(favoured);
  favoured_count_ = favoured.size();
}

void RareDistanceScheduler::report_stage(const StageReport& stage) {
  // The other stages do their work once, and say little of what random changes have yet to find.
  if (stage.stage != StageKind::kHavoc && stage.stage != StageKind::kSplice &&
      stage.stage != StageKind::kCustom)
    return;
  RareDistanceSeed& seed = seeds_[stage.seed];
  seed.runs += stage.runs;
  for (const std::uint32_t edge : rare_edges(seed)) edges_[edge].runs += stage.runs;
}

/// The powers were chosen on the tuning set. The visits' keeps the cheapest seed of a part of the program
/// from having all its turns.
double RareDistanceScheduler::score_of(const RareDistanceSeed& seed) const {
  double distance = 0;
  for (const std::uint32_t index : rare_edges(seed)) {
    const double runs = static_cast<double>(edges_[index].runs) + kPriorRuns;
    distance += (edges_[index].foreign ? kForeignWeight : 1) / (runs * std::sqrt(runs));
  }
  const double price = static_cast<double>(work_of_run(seed.cost)) *
                       std::sqrt(std::sqrt(seed.length + kFreeBytes) * static_cast<double>(1 + seed.visits));
  return (seed.favoured ? 2 : 1) * distance / price;
}

void RareDistanceScheduler::rank(SeedId seed, double score) {
  ranking_.erase({-std::exchange(seeds_[seed].score, score), seed});
  ranking_.emplace(-score, seed);
}

SeedId RareDistanceScheduler::farthest() {
  std::pair<double, SeedId> best{kUnscored, 0};
  for (int rescorings = 0; *ranking_.begin() < best && rescorings < kMaxRescorings;) {
    const SeedId id = ranking_.begin()->second;
    rescorings += seeds_[id].score != kUnscored ? 1 : 0;
    rank(id, score_of(seeds_[id]));
    best = std::min(best, {-seeds_[id].score, id});
  }
  return best.second;
}

SeedId RareDistanceScheduler::select(Rng& /*rng*/) {
  if (++progress_.visits > std::max<std::uint64_t>(kLeastCycleVisits, favoured_count_ * 3 / 2)) {
    progress_.visits = 1;
    ++cycle_;
  }
  if (++progress_.picks % kPicksPerTurnInOrder != 0) return farthest();
  const auto next = std::ranges::lower_bound(seeds_.ids(), progress_.next_in_order);
  const SeedId id = next == seeds_.ids().end() ? seeds_.ids().front() : *next;
  progress_.next_in_order = id + 1;
  return id;
}

/// DifferentialScheduler's state starts with a budget, which is never 0.
void RareDistanceScheduler::save(StateWriter& out) const {
  out.put<std::uint64_t>(0);
  Progress{progress_}.each_saved(FieldWriter{out});
  TabledSeedScheduler::save(out);
}

void RareDistanceScheduler::load(StateReader& in) {
  if (in.get<std::uint64_t>() != 0) return load_from_average(in);
  Progress progress;
  progress.each_saved(FieldReader{in});
  TabledSeedScheduler::load(in);
  progress_ = progress;

  ranking_.clear();
  for (Edge& edge : edges_) edge.runs = 0;
  for (const SeedId id : seeds_.ids()) {
    RareDistanceSeed& seed = seeds_[id];
    if (!(seed.score >= 0)) seed.score = kUnscored;
    ranking_.emplace(-seed.score, id);
    for (const std::uint32_t edge : rare_edges(seed)) edges_[edge].runs += seed.runs;
  }
}

/// Of that state only the cycle means anything here: the queue itself says which seeds were visited.
void RareDistanceScheduler::load_from_average(StateReader& in) {
  std::uint64_t round_runs = 0;
  std::uint64_t round_visits = 0;
  std::uint64_t cycle = 0;
  FieldReader{in}(round_runs, round_visits, cycle);
  StateReader::require(cycle >= 1);
  cycle_ = cycle;
}

}  // namespace beagle
