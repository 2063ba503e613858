#pragma once

#include "schedulers/energy/afl.h"
#include "schedulers/work.h"

namespace beagle {

/// Short visits of about equal work, with AFL's rules for which stages are due.
///
/// A seed's first few hundred mutants find far more than its next few thousand. While finds come fast, AFL's
/// score and its doubling spend whole seconds on a dozen seeds, as hundreds of new ones wait.
class BriefEnergy final : public AflEnergy {
 public:
  /// Havoc runs on a typical seed's first visit.
  static constexpr std::uint32_t kFirstRuns = 256;

  using AflEnergy::AflEnergy;

  [[nodiscard]] std::string name() const override { return "brief"; }
  [[nodiscard]] bool resumes(std::string_view saved_name) const override {
    return saved_name == name() || saved_name == AflEnergy::name();
  }

  void report_added(const SeedInfo& seed) override;
  VisitPlan select(const VisitRequest& visit, Rng& rng) override;

 private:
  TypicalWork typical_;
};

}  // namespace beagle
