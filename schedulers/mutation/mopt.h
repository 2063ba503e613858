#pragma once

#include <array>

#include "schedulers/mutation/weighted.h"

namespace beagle {

/// MOPT: particle swarm optimisation of the operators' chances. Each swarm in turn has a pilot period, the
/// fittest has a core period, and then all of them move.
class MoptScheduler final : public WeightedScheduler {
 public:
  static constexpr std::size_t kSwarms = 5;
  /// A period ends with the first visit that leaves it above its runs.
  static constexpr std::uint64_t kPilotRuns = 50'000;
  static constexpr std::uint64_t kCoreRuns = 500'000;

  /// One operator in one swarm.
  struct Particle {
    double position = 0;
    double velocity = 0.1;
    double local_best = 0.5;
    double best_efficiency = 0;

    /// Leaves the position to be normalised with the rest of the swarm.
    void move(double inertia, double global_best, double local_pull, double global_pull);
  };

  [[nodiscard]] static double inertia(std::uint32_t generation);

  [[nodiscard]] std::string name() const override { return "mopt"; }
  [[nodiscard]] std::vector<SchedulerStatistic> statistics() const override;
  [[nodiscard]] OperatorTable table() const override { return OperatorTable::kMopt; }

  void init(std::span<const std::string_view> operators, OperatorSet usable, Rng& rng) override;
  void report(const MutationReport& result, Rng& rng) override;
  void report_visit(Rng& rng) override;

  void save(StateWriter& out) const override;
  void load(StateReader& in) override;

  [[nodiscard]] const Particle& particle(std::size_t swarm, OperatorId id) const {
    return state_.swarms[swarm].particles[id];
  }
  [[nodiscard]] double global_best(OperatorId id) const { return state_.global_best[id]; }

 private:
  using Counts = std::array<std::uint64_t, kMaxOperators>;

  struct Swarm {
    std::array<Particle, kMaxOperators> particles{};
    double fitness = 0;
  };

  struct Period {
    std::uint64_t runs = 0;
    std::uint64_t finds = 0;
    Counts uses{};
    Counts credits{};
  };

  struct State {
    std::array<Swarm, kSwarms> swarms{};
    Weights global_best{};
    Counts all_credits{};
    Period period;
    /// The swarm whose pilot this is, or kSwarms in the core period.
    std::uint32_t pilot = 0;
    std::uint32_t generation = 0;
  };

  /// Calls `visit` on every number of `state`, in the order in which they are stored.
  template <typename AnyState, typename Visit>
  void for_each_number(AnyState& state, Visit visit) const;

  void end_pilot();
  void end_core(Rng& rng);
  void move_swarms(Rng& rng);
  void normalise(Swarm& swarm) const;
  [[nodiscard]] std::size_t active_swarm() const;
  void follow_active_swarm();

  State state_;
};

}  // namespace beagle
