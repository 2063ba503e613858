#include "schedulers/seed/differential.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/text.h"

namespace beagle {
namespace {

__extension__ using Wide = unsigned __int128;

/// A seed's claim to the next turn. Scores are compared as fractions, so that ties are exact.
struct Claim {
  int precedence = -1;
  std::uint64_t score = 0;
  std::uint32_t divisor = 1;

  [[nodiscard]] bool beats(const Claim& other) const {
    if (precedence != other.precedence) return precedence > other.precedence;
    return Wide{score} * other.divisor > Wide{other.score} * divisor;
  }
};

std::unique_ptr<DistanceScores> make_scores(const DifferentialSettings& settings) {
  if (settings.score == DifferentialSettings::Score::kMaximum)
    return std::make_unique<GreatestDistances>(settings.classic);
  return std::make_unique<SummedDistances>();
}

}  // namespace

DifferentialScheduler::DifferentialScheduler(const DifferentialSettings& settings)
    : settings_{settings}, distances_{make_scores(settings)} {}

std::string DifferentialScheduler::name() const {
  return "differential " + std::string{distances_->name()} +
         (settings_.lambda ? format("/lambda=%g", *settings_.lambda) : "/norm");
}

std::vector<SchedulerStatistic> DifferentialScheduler::statistics() const {
  if (!settings_.lambda || seeds_.size() == 0) return {};
  const double bound = length_bound();
  const auto excluded =
      std::ranges::count_if(seeds_.ids(), [&](SeedId id) { return seeds_[id].length >= bound; });
  return {{"lambda_excluded",
           format("%.2f%%", 100 * static_cast<double>(excluded) / static_cast<double>(seeds_.size()))}};
}

void DifferentialScheduler::report_added(const SeedInfo& seed) {
  const auto slot = static_cast<DistanceScores::Slot>(seeds_.size());
  seeds_.add(seed.id, {.length = seed.length,
                       .edges = static_cast<std::uint32_t>(seed.edges.size()),
                       .slot = slot,
                       .fuzzed = seed.fuzzed});
  distances_->add(seed.edges);
  total_edges_ += seed.edges.size();
}

void DifferentialScheduler::report_favoured(std::span<const SeedId> favoured) {
  if (settings_.classic) return;
  seeds_.set_favoured(favoured);
  favoured_count_ = favoured.size();
}

void DifferentialScheduler::report_visit(SeedId seed) {
  seeds_[seed].fuzzed = true;
  ++round_.visits;
}

double DifferentialScheduler::length_bound() const {
  constexpr double kNoBound = std::numeric_limits<double>::infinity();
  if (!settings_.lambda) return kNoBound;
  std::uint64_t sum = 0;
  Wide squares = 0;
  for (const SeedId id : seeds_.ids()) {
    const std::uint64_t length = seeds_[id].length;
    sum += length;
    squares += length * length;
  }
  // n squared times the population's variance. Without any, the strict bound would leave nothing.
  const Wide spread = squares * seeds_.size() - Wide{sum} * sum;
  if (spread == 0) return kNoBound;
  return (static_cast<double>(sum) + *settings_.lambda * std::sqrt(static_cast<double>(spread))) /
         static_cast<double>(seeds_.size());
}

int DifferentialScheduler::precedence(const DifferentialSeed& seed) const {
  if (!seed.favoured) return 0;
  // An edge missed adds as much distance as an edge hit. So an input of a few bytes that the target rejects
  // at once is both far and short, and its like would fill the round.
  const bool runs_deep = seed.edges * seeds_.size() >= total_edges_;
  return (seed.fuzzed ? 1 : 3) + (runs_deep ? 1 : 0);
}

std::optional<SeedId> DifferentialScheduler::best_unmarked() {
  const std::span<const std::uint64_t> scores = distances_->scores();
  const double bound = length_bound();
  const bool by_length = !settings_.lambda;
  std::optional<SeedId> best;
  Claim best_claim;
  for (const SeedId id : seeds_.ids()) {
    const DifferentialSeed& row = seeds_[id];
    if (row.marked || row.length >= bound) continue;
    const Claim claim{.precedence = precedence(row),
                      .score = scores[row.slot],
                      .divisor = by_length ? std::max(row.length, 1U) : 1};
    if (!claim.beats(best_claim)) continue;
    best = id;
    best_claim = claim;
  }
  return best;
}

void DifferentialScheduler::start_round(bool everyone) {
  for (const SeedId id : seeds_.ids()) {
    if (everyone || seeds_[id].favoured) seeds_[id].marked = false;
  }
  // Enough for the favoured at the last round's pace, and half as much again for the others.
  const std::uint64_t runs_per_visit = round_.runs / std::max<std::uint64_t>(round_.visits, 1);
  round_ = {.budget = std::max(kLeastRoundRuns, runs_per_visit * favoured_count_ * 3 / 2)};
  ++cycle_;
}

SeedId DifferentialScheduler::select(Rng& /*rng*/) {
  if (!settings_.classic && round_.runs >= round_.budget) start_round(false);
  for (;; start_round(true)) {
    if (const std::optional<SeedId> best = best_unmarked()) {
      seeds_[*best].marked = true;
      return *best;
    }
  }
}

void DifferentialScheduler::save(StateWriter& out) const {
  distances_->save(out);
  FieldWriter{out}(round_.budget, round_.runs, round_.visits);
  TabledSeedScheduler::save(out);
}

void DifferentialScheduler::load(StateReader& in) {
  distances_->load(in);
  Round round;
  FieldReader{in}(round.budget, round.runs, round.visits);
  TabledSeedScheduler::load(in);
  round_ = round;
}

}  // namespace beagle
