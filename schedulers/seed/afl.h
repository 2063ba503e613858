#pragma once

#include "schedulers/seed/tabled.h"

namespace beagle {

struct AflSeed {
  std::uint32_t length = 0;
  bool favoured = false;
  bool fuzzed = false;

  void each_saved(auto&& visit) { visit(fuzzed); }
};

/// AFL's order: round and round the queue, mostly skipping seeds that are not favoured.
class AflSeedScheduler final : public TabledSeedScheduler<AflSeed> {
 public:
  [[nodiscard]] std::string name() const override { return "afl"; }

  void report_added(const SeedInfo& seed) override;
  void report_favoured(std::span<const SeedId> favoured) override;
  void report_visit(SeedId seed) override;
  SeedId select(Rng& rng) override;

  /// The chance that select() passes over `seed` now.
  [[nodiscard]] std::uint32_t skip_percent(SeedId seed) const;

  void save(StateWriter& out) const override;
  void load(StateReader& in) override;

 private:
  void count_pending_favoured();

  /// The least id that this cycle has not reached.
  SeedId next_ = 0;
  std::size_t pending_favoured_ = 0;
};

}  // namespace beagle
