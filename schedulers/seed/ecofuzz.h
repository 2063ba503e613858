#pragma once

#include "schedulers/seed/tabled.h"

namespace beagle {

struct EcoFuzzSeed {
  std::uint32_t length = 0;
  std::uint32_t path_hash = 0;
  bool fuzzed = false;
  /// Exploitation has taken it in this cycle.
  bool marked = false;
  /// The runs mutated from it, and those of them that took its own path.
  std::uint64_t runs = 0;
  std::uint64_t self_transitions = 0;

  void each_saved(auto&& visit) { visit(fuzzed, marked, runs, self_transitions); }
};

/// EcoFuzz's order: the oldest seed never fuzzed, or else the one whose mutants most often leave its path.
class EcoFuzzSeedScheduler final : public TabledSeedScheduler<EcoFuzzSeed> {
 public:
  [[nodiscard]] std::string name() const override { return "ecofuzz"; }

  void report_added(const SeedInfo& seed) override;
  [[nodiscard]] bool wants_paths() const override { return true; }
  void report_paths(SeedId parent, std::span<const std::uint32_t> path_hashes) override;
  void report_visit(SeedId seed) override { seeds_[seed].fuzzed = true; }
  SeedId select(Rng& rng) override;

  /// The estimated chance that mutating `seed` finds a new path.
  [[nodiscard]] double reward(SeedId seed) const;

 private:
  [[nodiscard]] std::optional<SeedId> best_unmarked() const;
};

}  // namespace beagle
