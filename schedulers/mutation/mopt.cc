#include "schedulers/mutation/mopt.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace beagle {
namespace {

constexpr std::uint32_t kLastGeneration = 5000;

double ratio(std::uint64_t part, std::uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace

void MoptScheduler::Particle::move(double inertia, double global_best, double local_pull,
                                   double global_pull) {
  velocity =
      inertia * velocity + local_pull * (local_best - position) + global_pull * (global_best - position);
  position = std::clamp(position + velocity, 0.05, 1.0);
}

double MoptScheduler::inertia(std::uint32_t generation) {
  return 0.3 + 0.6 * ratio(kLastGeneration - generation, kLastGeneration);
}

std::vector<SchedulerStatistic> MoptScheduler::statistics() const {
  return {{"mopt_generation", std::to_string(state_.generation)},
          {"mopt_period", (state_.pilot < kSwarms ? "pilot " : "core ") + std::to_string(active_swarm())}};
}

void MoptScheduler::init(std::span<const std::string_view> operators, OperatorSet usable, Rng& rng) {
  WeightedScheduler::init(operators, usable, rng);
  state_.global_best.fill(0.5);
  for (Swarm& swarm : state_.swarms) {
    for (std::size_t id = 0; id < operator_count(); ++id)
      swarm.particles[id].position = 0.1 + 0.7 * rng.unit();
    normalise(swarm);
  }
  move_swarms(rng);
  follow_active_swarm();
}

void MoptScheduler::report(const MutationReport& result, Rng& /*rng*/) {
  Period& period = state_.period;
  ++period.runs;
  // Only a pilot needs efficiencies, and counting is most of a report's cost.
  if (state_.pilot < kSwarms) {
    for (const OperatorId id : result.stack) ++period.uses[id];
  }
  if (!result.find && !result.unique_crash) return;

  ++period.finds;
  OperatorSet stacked = 0;
  for (const OperatorId id : result.stack) stacked |= OperatorSet{1} << id;
  for (std::size_t id = 0; id < operator_count(); ++id) {
    if (!contains(stacked & result.applied, id)) continue;
    ++period.credits[id];
    ++state_.all_credits[id];
  }
}

void MoptScheduler::report_visit(Rng& rng) {
  const bool in_pilot = state_.pilot < kSwarms;
  if (state_.period.runs <= (in_pilot ? kPilotRuns : kCoreRuns)) return;
  if (in_pilot) {
    end_pilot();
  } else {
    end_core(rng);
  }
  state_.period = {};
  follow_active_swarm();
}

void MoptScheduler::end_pilot() {
  const Period& period = state_.period;
  Swarm& swarm = state_.swarms[state_.pilot++];
  swarm.fitness = ratio(period.finds, period.runs);
  for (std::size_t id = 0; id < operator_count(); ++id) {
    Particle& particle = swarm.particles[id];
    const double efficiency = ratio(period.credits[id], period.uses[id]);
    if (efficiency <= particle.best_efficiency) continue;
    particle.best_efficiency = efficiency;
    particle.local_best = particle.position;
  }
}

void MoptScheduler::end_core(Rng& rng) {
  const Counts& credits = state_.all_credits;
  const std::uint64_t total = std::accumulate(credits.begin(), credits.end(), std::uint64_t{0});
  for (std::size_t id = 0; id < operator_count(); ++id) {
    if (credits[id] > 0) state_.global_best[id] = ratio(credits[id], total);
  }
  state_.generation = (state_.generation + 1) % (kLastGeneration + 1);
  state_.pilot = 0;
  move_swarms(rng);
}

void MoptScheduler::move_swarms(Rng& rng) {
  for (Swarm& swarm : state_.swarms) {
    for (std::size_t id = 0; id < operator_count(); ++id) {
      const double local_pull = rng.below(1000) / 1000.0;
      const double global_pull = rng.below(1000) / 1000.0;
      swarm.particles[id].move(inertia(state_.generation), state_.global_best[id], local_pull, global_pull);
    }
    normalise(swarm);
  }
}

void MoptScheduler::normalise(Swarm& swarm) const {
  const auto particles = std::span{swarm.particles}.first(operator_count());
  double total = 0;
  for (const Particle& particle : particles) total += particle.position;
  for (Particle& particle : particles) particle.position /= total;
}

std::size_t MoptScheduler::active_swarm() const {
  if (state_.pilot < kSwarms) return state_.pilot;
  return static_cast<std::size_t>(std::ranges::max_element(state_.swarms, {}, &Swarm::fitness) -
                                  state_.swarms.begin());
}

void MoptScheduler::follow_active_swarm() {
  Weights positions{};
  std::ranges::transform(state_.swarms[active_swarm()].particles, positions.begin(), &Particle::position);
  set_weights(positions);
}

template <typename AnyState, typename Visit>
void MoptScheduler::for_each_number(AnyState& state, Visit visit) const {
  const auto visit_all = [&](auto&... numbers) { (visit(numbers), ...); };
  visit_all(state.pilot, state.generation, state.period.runs, state.period.finds);
  for (auto& swarm : state.swarms) visit(swarm.fitness);
  for (std::size_t id = 0; id < operator_count(); ++id) {
    visit_all(state.global_best[id], state.all_credits[id], state.period.uses[id], state.period.credits[id]);
    for (auto& swarm : state.swarms) {
      auto& particle = swarm.particles[id];
      visit_all(particle.position, particle.velocity, particle.local_best, particle.best_efficiency);
    }
  }
}

void MoptScheduler::save(StateWriter& out) const {
  out.put<std::uint64_t>(operator_count());
  for_each_number(state_, [&](auto number) { out.put(number); });
}

void MoptScheduler::load(StateReader& in) {
  StateReader::require(in.get<std::uint64_t>() == operator_count());
  State loaded;
  for_each_number(loaded, [&](auto& number) {
    in.get(number);
    StateReader::require(std::isfinite(static_cast<double>(number)));
  });
  StateReader::require(loaded.pilot <= kSwarms && loaded.generation <= kLastGeneration);
  state_ = loaded;
  follow_active_swarm();
}

}  // namespace beagle
