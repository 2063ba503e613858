#pragma once

#include <optional>

#include "schedulers/energy/pacemaker.h"
#include "schedulers/energy_scheduler.h"
#include "schedulers/seed_table.h"

namespace beagle {

struct EnergySettings {
  Deterministic deterministic = Deterministic::kBounded;
  std::optional<Pacemaker> pacemaker{};
  /// MOPT's release doubles the score's cap and draws the number of splice attempts.
  bool mopt = false;
};

/// AFL's performance score, with a seed's cost in place of its run time, and AFL's rules for the stages.
class AflEnergy : public EnergyScheduler {
 public:
  /// Under Deterministic::kBounded those stages get this many runs, plus one per kRunsPerDeterministicRun
  /// others.
  static constexpr std::uint64_t kDeterministicAllowance = 8192;
  static constexpr std::uint64_t kRunsPerDeterministicRun = 15;

  explicit AflEnergy(EnergySettings settings) : settings_{std::move(settings)} {}

  [[nodiscard]] std::string name() const override { return "afl"; }
  [[nodiscard]] std::vector<SchedulerStatistic> statistics() const override;

  void report_added(const SeedInfo& seed) override;
  void report_trimmed(SeedId seed, std::uint32_t length, std::uint64_t cost) override;
  void report_favoured(std::span<const SeedId> favoured) override { seeds_.set_favoured(favoured); }
  void report_stage(const StageReport& stage) override;
  void report_visit(SeedId seed) override { ++seeds_[seed].visits; }
  VisitPlan select(const VisitRequest& visit, Rng& rng) override;

  void save(StateWriter& out) const override;
  void load(StateReader& in) override;

 protected:
  struct Seed {
    std::uint32_t length = 0;
    std::uint32_t edges = 0;
    std::uint32_t depth = 1;
    std::uint32_t path_hash = 0;
    std::uint64_t cost = 0;
    /// The cycles that it missed by being found late, and has not made up for.
    std::uint64_t handicap = 0;
    std::uint64_t visits = 0;
    bool favoured = false;

    void each_saved(auto&& visit) { visit(handicap, visits); }
  };

  /// What a power schedule multiplies the score by.
  [[nodiscard]] virtual std::uint64_t factor(const Seed& /*seed*/) const { return 1; }
  /// The score below which the seed's deterministic stages wait.
  [[nodiscard]] virtual std::uint64_t deterministic_score(const Seed& /*seed*/) const { return 0; }

  [[nodiscard]] const SeedTable<Seed>& seeds() const { return seeds_; }
  [[nodiscard]] bool last_cycle_was_idle() const { return progress_.last_cycle_idle; }

 private:
  struct Progress {
    std::uint64_t cycle = 1;
    std::uint64_t deterministic_runs = 0;
    std::uint64_t other_runs = 0;
    bool any_find = false;
    bool cycle_has_find = false;
    bool cycle_has_run = false;
    bool last_cycle_idle = false;
    bool had_dry_cycle = false;
    bool pacemaker_fired = false;

    void each_saved(auto&& visit) {
      visit(cycle, deterministic_runs, other_runs, any_find, cycle_has_find, cycle_has_run, last_cycle_idle,
            had_dry_cycle, pacemaker_fired);
    }
  };

  void enter_cycle(std::uint64_t cycle);
  /// Before the cap. Uses up some of the seed's handicap.
  [[nodiscard]] std::uint64_t take_score(Seed& seed) const;
  [[nodiscard]] std::uint64_t deterministic_runs(const Seed& seed);

  EnergySettings settings_;
  SeedTable<Seed> seeds_;
  double total_cost_ = 0;
  double total_edges_ = 0;
  Progress progress_;
  /// What a run counts for in Progress::other_runs, so that the stages get VisitRequest::shares.
  double other_run_weight_ = 1;
};

}  // namespace beagle
