// Calls a libFuzzer harness's own mutator and cross-over. When they call LLVMFuzzerMutate(), it applies a
// stack of havoc's operators that the mutation scheduler chooses, and hears the outcome of.

#include <algorithm>
#include <array>

#include "engine/mutation/operators.h"
#include "engine/mutation/stack_depths.h"
#include "engine/stages/stage.h"

namespace beagle {
namespace {

constexpr Operation kHarness{"custom", "custom", StageKind::kCustom};

/// One call mostly changes one field, so the mutants are mutated again, as in libFuzzer.
constexpr std::uint32_t kGenerations = 4;
/// The mutator gets as many turns as havoc is planned to have, and the cross-over one for this many.
constexpr std::uint32_t kRunsPerCross = 8;
constexpr std::uint32_t kCrossesPerPartner = 8;

class HarnessStage : public Stage {
 public:
  explicit HarnessStage(Visit& visit)
      : Stage{visit, "harness", {&kHarness, 1}},
        evaluator_{visit.evaluator()},
        scheduler_{visit.mutation_scheduler()},
        operators_{operators_of(scheduler_.table(), visit.tuning().classic_havoc)} {}

  void run(const VisitPlan& plan) override {
    if (!evaluator_.harness_mutates() && !evaluator_.harness_crosses_over()) return;
    const OperatorSet usable = usable_operators(operators_, visit_.tokens());
    if (std::exchange(usable_, usable) != usable) scheduler_.set_usable(usable);
    visit_.begin(kHarness);
    for (std::uint32_t left = (plan.havoc_runs + kGenerations - 1) / kGenerations;
         left > 0 && evaluator_.harness_mutates() && !visit_.over();) {
      left -= fill_with_copies(left);
      for (std::uint32_t done = 0; done < kGenerations && mutate_and_run(std::nullopt);) ++done;
    }
    for (std::uint32_t left = plan.havoc_runs / kRunsPerCross;
         left > 0 && evaluator_.harness_crosses_over() && !visit_.over();) {
      left -= fill_with_copies(std::min(left, kCrossesPerPartner));
      mutate_and_run(visit_.select_partner().value_or(visit_.entry().id));
    }
  }

 private:
  /// What LLVMFuzzerMutate() has done for one input of the batch. Each of its calls gets the same stack.
  struct Recipe {
    std::size_t index;
    std::uint32_t depth;
    std::array<OperatorId, StackDepths::kDeepest> stack{};
    Ticket ticket = 0;
    OperatorSet applied = 0;
  };

  std::uint32_t fill_with_copies(std::uint32_t most) {
    for (visit_.begin_batch(); visit_.batch().size() < most && visit_.has_room();)
      visit_.batch().add(visit_.entry().bytes);
    return static_cast<std::uint32_t>(visit_.batch().size());
  }

  /// Gives whether the same may be done to the results.
  bool mutate_and_run(std::optional<SeedId> partner) {
    Batch& batch = visit_.batch();
    recipes_.clear();
    evaluator_.mutate_in_harness(
        batch, {.seed = static_cast<std::uint32_t>(visit_.rng().next()),
                .partner = partner ? std::optional<ByteView>{visit_.corpus()[*partner].bytes} : std::nullopt,
                .plain = [this](std::size_t index, std::uint8_t* room, std::uint32_t size) {
                  return mutate_plainly(index, room, size);
                }});
    const Origin origin{.operation = kHarness.name, .parent = visit_.entry().id, .partner = partner};
    report(visit_.run(Detail::kNovelty, [&](std::size_t) { return origin; }));
    const auto ended = [](const RunResult& result) { return result.outcome == Outcome::kOk; };
    return !visit_.over() && evaluator_.harness_mutates() && batch.size() <= evaluator_.runs_left() &&
           std::ranges::all_of(batch.results(), ended);
  }

  std::uint32_t mutate_plainly(std::size_t index, std::uint8_t* room, std::uint32_t size) {
    Rng& rng = visit_.rng();
    if (recipes_.empty() || (index > recipes_.back().index && index < wire::kMaxBatchInputs)) {
      Recipe& recipe = recipes_.emplace_back(Recipe{index, depths_.draw(rng)});
      recipe.ticket = scheduler_.select(std::span{recipe.stack}.first(recipe.depth), rng);
    }
    if (size == 0) room[size++] = static_cast<std::uint8_t>(rng.below(256));
    // The queue holds inputs as the harness encodes them, so an earlier call's bytes serve as the donor.
    if (donor_.empty() || rng.below(kCallsPerDonor) == 0) donor_.assign(room, room + size);
    const HavocShape shape{visit_.tuning().classic_havoc, visit_.cycle(), evaluator_.runs()};
    Mutant mutant{room, size, rng, shape, visit_.tokens(), donor_};
    Recipe& recipe = recipes_.back();
    recipe.applied |= apply_stack(operators_, std::span{recipe.stack}.first(recipe.depth), mutant);
    return mutant.size;
  }

  void report(std::span<const Gain> gains) {
    for (const Recipe& recipe : recipes_) {
      if (recipe.index >= gains.size()) return;
      const Gain& gain = gains[recipe.index];
      scheduler_.report({.ticket = recipe.ticket,
                         .stack = std::span{recipe.stack}.first(recipe.depth),
                         .applied = recipe.applied,
                         .find = gain.find,
                         .new_edge = gain.new_edge,
                         .unique_crash = gain.unique_crash,
                         .work = work_of(visit_.batch().results()[recipe.index]),
                         .growth = gain.find ? visit_.growth_of(recipe.index) : 1},
                        visit_.rng());
      if (gain.find) depths_.report_find(recipe.depth, gain.new_edge);
    }
  }

  static constexpr std::uint32_t kCallsPerDonor = 64;

  Evaluator& evaluator_;
  MutationScheduler& scheduler_;
  const std::span<const Operator> operators_;
  OperatorSet usable_ = 0;
  StackDepths depths_;
  std::vector<Recipe> recipes_;
  Bytes donor_;
};

}  // namespace

std::unique_ptr<Stage> harness_stage(Visit& visit, const CampaignOptions& /*options*/) {
  return std::make_unique<HarnessStage>(visit);
}

}  // namespace beagle
