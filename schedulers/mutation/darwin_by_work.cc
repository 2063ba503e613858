#include "schedulers/mutation/darwin_by_work.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "base/text.h"

namespace beagle {
namespace {

/// By gene. Shallow stacks have several each, so that the search starts near them.
constexpr std::array<std::uint32_t, 10> kDepths{1, 1, 1, 2, 2, 2, 4, 4, 8, 16};
constexpr std::array kSharedStages{StageKind::kComparisons, StageKind::kDeterministic, StageKind::kHavoc,
                                   StageKind::kSplice};
/// What each stage gets while its gene is as likely as the others. The strategy cannot see that a find of the
/// comparison stage opens the way for later ones, and that one of a walk or a splice would soon have come
/// anyway.
constexpr std::array kUsualShares{0.45, 0.03, 0.42, 0.1};
/// A ticket's low bits hold its depth's gene, or kDepths.size() if the caller chose the depth.
constexpr int kDepthBits = 4;
/// Against a new edge. A new count is easily had by growing the input, and then costs a visit.
constexpr double kCountWorth = 1.0 / 16;

}  // namespace

std::vector<SchedulerStatistic> DarwinByWork::statistics() const {
  std::vector<SchedulerStatistic> lines = DarwinScheduler::statistics();
  const Weights chances = depths_->chances();
  double depth = 0;
  for (std::size_t gene = 0; gene < kDepths.size(); ++gene) depth += chances[gene] * kDepths[gene];
  lines.push_back({"darwin_depth", format("%.1f", depth)});
  lines.push_back(
      {"darwin_shares", format("comparison=%.2f deterministic=%.2f havoc=%.2f splice=%.2f",
                               shares_.comparisons, shares_.deterministic, shares_.havoc, shares_.splice)});
  return lines;
}

void DarwinByWork::init(std::span<const std::string_view> operators, OperatorSet usable, Rng& rng) {
  DarwinScheduler::init(operators, usable, rng);
  const auto over = [&](std::size_t genes) {
    return std::make_unique<darwin::Strategy>(darwin::kBinaryEncoding, darwin::Population{},
                                              first_operators(genes), rng);
  };
  depths_ = over(kDepths.size());
  stages_ = over(kSharedStages.size());
  share_out();
}

std::uint32_t DarwinByWork::select_depth(Rng& rng) {
  OperatorId& gene = depth_gene_.emplace();
  depths_->select(rng).fill({&gene, 1}, rng);
  return kDepths[gene];
}

Ticket DarwinByWork::select(std::span<OperatorId> stack, Rng& rng) {
  const Ticket gene = std::exchange(depth_gene_, std::nullopt).value_or(kDepths.size());
  return DarwinScheduler::select(stack, rng) << kDepthBits | gene;
}

void DarwinByWork::report(const MutationReport& result, Rng& rng) {
  // All that descends from a larger or slower find pays for that too.
  const double worth = !result.find ? 0 : (result.new_edge ? 1 : kCountWorth) / std::max(result.growth, 1.0);
  const auto work = static_cast<double>(result.work);
  if (result.stack.empty()) return;
  const bool current = result.ticket >> kDepthBits == (strategy_->ticket() << kDepthBits) >> kDepthBits;
  strategy_->charge(result.stack, work);
  strategy_->report(strategy_->ticket(), result.stack, current ? worth : 0, rng);

  const auto gene = static_cast<OperatorId>(result.ticket % (1U << kDepthBits));
  if (gene >= kDepths.size()) return;
  depths_->charge({&gene, 1}, work);
  depths_->report(depths_->ticket(), {&gene, 1}, worth, rng);
}

void DarwinByWork::report_stage(const StageReport& stage, Rng& rng) {
  const auto gene =
      static_cast<OperatorId>(std::ranges::find(kSharedStages, stage.stage) - kSharedStages.begin());
  if (gene == kSharedStages.size()) return;
  const std::uint32_t ticket = stages_->ticket();
  stages_->charge({&gene, 1}, static_cast<double>(stage.work));
  stages_->report(ticket, {&gene, 1}, stage.edge_finds + kCountWorth * (stage.finds - stage.edge_finds), rng,
                  stage.runs);
  (void)stages_->select(rng);
  if (stages_->ticket() != ticket) share_out();
}

void DarwinByWork::share_out() {
  Weights shares = stages_->chances();
  for (std::size_t gene = 0; gene < kUsualShares.size(); ++gene) shares[gene] *= kUsualShares[gene];
  const double sum = std::reduce(shares.begin(), shares.end());
  shares_ = {shares[0] / sum, shares[1] / sum, shares[2] / sum, shares[3] / sum};
}

std::optional<StageShares> DarwinByWork::stage_shares() const { return shares_; }

void DarwinByWork::save(StateWriter& out) const {
  DarwinScheduler::save(out);
  depths_->save(out);
  stages_->save(out);
  for (const darwin::Strategy* strategy : {strategy_.get(), depths_.get(), stages_.get()})
    strategy->save_work(out);
}

void DarwinByWork::load(StateReader& in) {
  std::array loaded{*strategy_, *depths_, *stages_};
  loaded[0].load(in);
  if (!in.at_end()) {
    loaded[1].load(in);
    loaded[2].load(in);
    for (darwin::Strategy& strategy : loaded) strategy.load_work(in);
  }
  *strategy_ = std::move(loaded[0]);
  *depths_ = std::move(loaded[1]);
  *stages_ = std::move(loaded[2]);
  share_out();
}

}  // namespace beagle
