#pragma once

#include <memory>
#include <string>

#include "darwin/strategy.h"
#include "schedulers/mutation_scheduler.h"

namespace beagle {

/// `family`, followed by mu and lambda unless they are the paper's.
[[nodiscard]] std::string darwin_name(const std::string& family, darwin::Population population);

/// Lets darwin::Strategy choose each operator of a stack. As in the paper, fitness is finds per run.
class DarwinScheduler : public MutationScheduler {
 public:
  /// A new edge is the goal. A new hit count is a step towards one, and easily had by growing the input.
  static constexpr double kNewEdgeWorth = 4;

  DarwinScheduler(const std::string& family, const darwin::Encoding& encoding, darwin::Population population)
      : name_{darwin_name(family, population)}, encoding_{encoding}, population_{population} {}

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] std::vector<SchedulerStatistic> statistics() const override;

  void init(std::span<const std::string_view> operators, OperatorSet usable, Rng& rng) override;
  void set_usable(OperatorSet usable) override { strategy_->set_usable(usable); }
  Ticket select(std::span<OperatorId> stack, Rng& rng) override;
  void report(const MutationReport& result, Rng& rng) override;

  [[nodiscard]] std::vector<double> distribution() const override;
  [[nodiscard]] std::vector<double> best_distribution() const override;

  void save(StateWriter& out) const override { strategy_->save(out); }
  void load(StateReader& in) override { strategy_->load(in); }

 protected:
  std::unique_ptr<darwin::Strategy> strategy_;

 private:
  std::string name_;
  const darwin::Encoding& encoding_;
  darwin::Population population_;
  std::size_t operator_count_ = 0;
};

}  // namespace beagle
