#pragma once

#include <span>
#include <string_view>

#include "schedulers/energy/afl.h"
#include "schedulers/energy/path_counts.h"

namespace beagle {

/// What AFLFast's formulas know about a seed.
struct PathUse {
  /// s: its earlier visits.
  std::uint64_t visits = 0;
  /// f: 1 plus the runs that took its path.
  std::uint64_t frequency = 1;
  /// The mean f over the queue, rounded down.
  std::uint64_t mean_frequency = 1;
};

struct PowerSchedule {
  std::string_view name;
  std::string_view description;
  /// Before the cap of 32.
  std::uint64_t (*factor)(const PathUse& use);
};

[[nodiscard]] std::span<const PowerSchedule> power_schedules();

/// AFLFast: AFL's score times a factor that favours seeds whose path is rarely taken.
class AflFastEnergy final : public AflEnergy {
 public:
  AflFastEnergy(const PowerSchedule& schedule, EnergySettings settings)
      : AflEnergy{std::move(settings)}, schedule_{schedule} {}

  [[nodiscard]] std::string name() const override { return "aflfast " + std::string{schedule_.name}; }

  void report_added(const SeedInfo& seed) override;
  [[nodiscard]] bool wants_paths() const override { return true; }
  void report_paths(SeedId /*parent*/, std::span<const std::uint32_t> path_hashes) override {
    paths_.count(path_hashes);
  }
  [[nodiscard]] std::uint64_t champion_rank(SeedId seed) const override;

  void save(StateWriter& out) const override;
  void load(StateReader& in) override;

 private:
  [[nodiscard]] std::uint64_t factor(const Seed& seed) const override;
  [[nodiscard]] std::uint64_t deterministic_score(const Seed& seed) const override {
    return std::uint64_t{30} * seed.depth;
  }

  const PowerSchedule& schedule_;
  PathCounts paths_;
};

}  // namespace beagle
