#include "schedulers/energy/afl.h"

#include <algorithm>

namespace beagle {
namespace {

constexpr std::uint64_t kScoreCap = 1600;
/// Havoc runs at a score of 100.
constexpr std::uint64_t kHavocRuns = 256;
constexpr std::uint64_t kFirstHavocRuns = 1024;
constexpr std::uint64_t kSpliceRuns = 32;
constexpr std::uint32_t kSpliceAttempts = 15;

/// About what all deterministic stages take per byte that matters.
constexpr std::uint64_t kDeterministicRunsPerByte = 200;
/// A long seed gets its turn once this much is saved up, though it may not finish.
constexpr std::uint64_t kLongestDeterministicWait = 65'536;

/// `ratio` is the seed's cost over the mean.
std::uint64_t score_for_cost(double ratio) {
  if (ratio > 10) return 10;
  if (ratio > 4) return 25;
  if (ratio > 2) return 50;
  if (ratio > 4.0 / 3) return 75;
  if (ratio < 1.0 / 4) return 300;
  if (ratio < 1.0 / 3) return 200;
  if (ratio < 1.0 / 2) return 150;
  return 100;
}

/// `ratio` is the seed's edges over the mean.
std::uint64_t quarters_for_edges(double ratio) {
  if (ratio > 10.0 / 3) return 12;
  if (ratio > 2) return 8;
  if (ratio > 4.0 / 3) return 6;
  if (ratio < 1.0 / 3) return 1;
  if (ratio < 1.0 / 2) return 2;
  if (ratio < 2.0 / 3) return 3;
  return 4;
}

std::uint64_t factor_for_depth(std::uint32_t depth) {
  if (depth <= 3) return 1;
  if (depth <= 7) return 2;
  if (depth <= 13) return 3;
  return depth <= 25 ? 4 : 5;
}

std::uint32_t runs_for(std::uint64_t base, std::uint64_t score) {
  return static_cast<std::uint32_t>(std::max<std::uint64_t>(16, base * score / 100));
}

}  // namespace

std::vector<SchedulerStatistic> AflEnergy::statistics() const {
  if (!settings_.pacemaker) return {};
  return {{"pacemaker", progress_.pacemaker_fired ? "fired" : "waiting"}};
}

void AflEnergy::report_added(const SeedInfo& seed) {
  seeds_.add(seed.id, {.length = seed.length,
                       .edges = static_cast<std::uint32_t>(seed.edges.size()),
                       .depth = seed.depth,
                       .path_hash = seed.path_hash,
                       .cost = seed.cost,
                       .handicap = progress_.cycle - 1,
                       .visits = seed.fuzzed ? 1U : 0U});
  total_cost_ += static_cast<double>(seed.cost);
  total_edges_ += static_cast<double>(seed.edges.size());
  if (settings_.pacemaker) settings_.pacemaker->report_news();
}

void AflEnergy::report_trimmed(SeedId seed, std::uint32_t length, std::uint64_t cost) {
  total_cost_ += static_cast<double>(cost) - static_cast<double>(seeds_[seed].cost);
  seeds_[seed].length = length;
  seeds_[seed].cost = cost;
}

void AflEnergy::report_stage(const StageReport& stage) {
  if (stage.stage == StageKind::kDeterministic) {
    progress_.deterministic_runs += stage.runs;
  } else {
    progress_.other_runs += static_cast<std::uint64_t>(static_cast<double>(stage.runs) * other_run_weight_);
  }
  if (stage.runs > 0) progress_.cycle_has_run = true;
  if (stage.finds > 0) progress_.any_find = progress_.cycle_has_find = true;
  if (settings_.pacemaker && stage.unique_crashes > 0) settings_.pacemaker->report_news();
}

void AflEnergy::enter_cycle(std::uint64_t cycle) {
  if (cycle == progress_.cycle) return;
  if (!progress_.cycle_has_find) progress_.had_dry_cycle = true;
  progress_.last_cycle_idle = !progress_.cycle_has_run;
  progress_.cycle_has_find = progress_.cycle_has_run = false;
  progress_.cycle = cycle;
}

std::uint64_t AflEnergy::take_score(Seed& seed) const {
  const auto over_mean = [&](double value, double total) {
    return total > 0 ? value * static_cast<double>(seeds_.size()) / total : 1;
  };
  std::uint64_t score = score_for_cost(over_mean(static_cast<double>(seed.cost), total_cost_));
  score = score * quarters_for_edges(over_mean(seed.edges, total_edges_)) / 4;
  if (seed.handicap >= 4) {
    score *= 4;
    seed.handicap -= 4;
  } else if (seed.handicap >= 1) {
    score *= 2;
    seed.handicap -= 1;
  }
  return score * factor_for_depth(seed.depth);
}

std::uint64_t AflEnergy::deterministic_runs(const Seed& seed) {
  if (settings_.pacemaker) {
    if (settings_.pacemaker->has_run_out(progress_.any_find)) progress_.pacemaker_fired = true;
    if (progress_.pacemaker_fired) return 0;
  }
  if (settings_.deterministic == Deterministic::kNone) return 0;
  if (settings_.deterministic == Deterministic::kAll) return VisitPlan::kUnlimited;

  const std::uint64_t earned = kDeterministicAllowance + progress_.other_runs / kRunsPerDeterministicRun;
  const std::uint64_t saved = earned - std::min(earned, progress_.deterministic_runs);
  const std::uint64_t price = std::min(seed.length * kDeterministicRunsPerByte, kLongestDeterministicWait);
  return seed.favoured && saved >= price ? saved : 0;
}

VisitPlan AflEnergy::select(const VisitRequest& visit, Rng& rng) {
  enter_cycle(visit.cycle);
  if (visit.shares)
    other_run_weight_ =
        kRunsPerDeterministicRun * visit.shares->deterministic / (1 - visit.shares->deterministic);
  Seed& seed = seeds_[visit.seed];
  const std::uint64_t cap = settings_.mopt ? 2 * kScoreCap : kScoreCap;
  const std::uint64_t score = std::min(cap, take_score(seed) * factor(seed));
  if (score == 0) return {};

  VisitPlan plan;
  if (!visit.deterministic_done && score >= std::min(deterministic_score(seed), kScoreCap)) {
    plan.deterministic_runs = deterministic_runs(seed);
  }
  plan.havoc_runs = runs_for(plan.deterministic_runs > 0 ? kFirstHavocRuns : kHavocRuns, score);
  if (settings_.deterministic != Deterministic::kAll || progress_.had_dry_cycle) {
    plan.splice_attempts = settings_.mopt ? 5 + rng.below(21) : kSpliceAttempts;
    plan.splice_runs = runs_for(kSpliceRuns, score);
  }
  while ((score << plan.doublings) <= cap) ++plan.doublings;
  return plan;
}

void AflEnergy::save(StateWriter& out) const {
  Progress{progress_}.each_saved(FieldWriter{out});
  seeds_.save(out);
}

void AflEnergy::load(StateReader& in) {
  Progress progress;
  progress.each_saved(FieldReader{in});
  StateReader::require(progress.cycle >= 1);
  seeds_.load(in);
  progress_ = progress;
}

}  // namespace beagle
