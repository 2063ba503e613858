#pragma once

#include "schedulers/energy/path_counts.h"
#include "schedulers/energy_scheduler.h"
#include "schedulers/seed_table.h"

namespace beagle {

/// EcoFuzz's energy: havoc alone, for about as many runs as a find has cost so far.
class EcoFuzzEnergy final : public EnergyScheduler {
 public:
  [[nodiscard]] std::string name() const override { return "ecofuzz"; }

  void report_added(const SeedInfo& seed) override;
  [[nodiscard]] bool wants_paths() const override { return true; }
  void report_paths(SeedId /*parent*/, std::span<const std::uint32_t> path_hashes) override {
    paths_.count(path_hashes);
  }
  void report_stage(const StageReport& stage) override;
  VisitPlan select(const VisitRequest& visit, Rng& rng) override;

  void save(StateWriter& out) const override;
  void load(StateReader& in) override;

 private:
  struct Seed {
    std::uint32_t path_hash = 0;
    /// Of its last visit. A seed with none is being explored, any other exploited.
    std::uint64_t runs = 0;
    bool found = false;

    void each_saved(auto&& visit) { visit(runs, found); }
  };

  struct Totals {
    std::uint64_t runs = 0;
    std::uint64_t finds = 0;
    /// Scales all energy: the mean share of a visit that was needed for its last find, over `samples` visits.
    double rate = 1;
    std::uint64_t samples = 0;

    void each_saved(auto&& visit) { visit(runs, finds, rate, samples); }
  };

  [[nodiscard]] std::uint64_t energy(const Seed& seed) const;

  SeedTable<Seed> seeds_;
  PathCounts paths_;
  Totals totals_;
};

}  // namespace beagle
