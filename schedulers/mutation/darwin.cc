#include "schedulers/mutation/darwin.h"

#include "base/text.h"

namespace beagle {

std::string darwin_name(const std::string& family, darwin::Population population) {
  if (population == darwin::Population{}) return family;
  return family + format(" mu=%zu/lambda=%zu", population.parents, population.children);
}

std::vector<SchedulerStatistic> DarwinScheduler::statistics() const {
  return {{"darwin_generation", std::to_string(strategy_->generation())},
          {"darwin_window", std::to_string(strategy_->window())}};
}

void DarwinScheduler::init(std::span<const std::string_view> operators, OperatorSet usable, Rng& rng) {
  operator_count_ = operators.size();
  strategy_ = std::make_unique<darwin::Strategy>(encoding_, population_, usable, rng);
}

Ticket DarwinScheduler::select(std::span<OperatorId> stack, Rng& rng) {
  strategy_->select(rng).fill(stack, rng);
  return strategy_->ticket();
}

void DarwinScheduler::report(const MutationReport& result, Rng& rng) {
  const double worth = !result.find ? 0 : result.new_edge ? kNewEdgeWorth : 1;
  strategy_->report(result.ticket, result.stack, worth, rng);
}

std::vector<double> DarwinScheduler::distribution() const {
  const Weights chances = strategy_->chances();
  return {chances.begin(), chances.begin() + operator_count_};
}

std::vector<double> DarwinScheduler::best_distribution() const {
  const Weights& chances = strategy_->best_parent().chances();
  return {chances.begin(), chances.begin() + operator_count_};
}

}  // namespace beagle
