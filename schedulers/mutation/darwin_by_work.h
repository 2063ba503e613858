#pragma once

#include <optional>

#include "schedulers/mutation/darwin.h"

namespace beagle {

/// DARWIN outside --classic. Fitness is finds per unit of work, and two more strategies of the same kind
/// choose the depths of stacks and the stages' shares of the work.
class DarwinByWork final : public DarwinScheduler {
 public:
  using DarwinScheduler::DarwinScheduler;

  [[nodiscard]] std::vector<SchedulerStatistic> statistics() const override;

  void init(std::span<const std::string_view> operators, OperatorSet usable, Rng& rng) override;
  std::uint32_t select_depth(Rng& rng) override;
  Ticket select(std::span<OperatorId> stack, Rng& rng) override;
  void report(const MutationReport& result, Rng& rng) override;
  void report_stage(const StageReport& stage, Rng& rng) override;
  [[nodiscard]] std::optional<StageShares> stage_shares() const override;

  void save(StateWriter& out) const override;
  /// Also takes what DarwinScheduler saved.
  void load(StateReader& in) override;

 private:
  /// After each generation of `stages_`.
  void share_out();

  std::unique_ptr<darwin::Strategy> depths_, stages_;
  /// Chosen by select_depth(), until select().
  std::optional<OperatorId> depth_gene_;
  StageShares shares_;
};

}  // namespace beagle
