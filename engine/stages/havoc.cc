#include "engine/stages/havoc.h"

#include <cstring>

namespace beagle {

Havoc::Havoc(Workbench& bench)
    : bench_{bench},
      scheduler_{*bench.schedulers.mutation},
      operators_{operators_of(scheduler_.table())},
      usable_{usable_operators(operators_, bench.tokens)},
      stacks_(std::size_t{wire::kMaxBatchInputs} * HavocShape::kMaxDepth) {
  recipes_.reserve(wire::kMaxBatchInputs);
  scheduler_.init(names_of(operators_), usable_, bench.rng);
  for (const Operator& op : operators_) bench.statistics.operators.push_back({.name = std::string{op.name}});
}

void Havoc::update_usable() {
  const OperatorSet usable = usable_operators(operators_, bench_.tokens);
  if (usable != usable_) scheduler_.set_usable(usable);
  usable_ = usable;
}

void Havoc::havoc(Visit& visit, const VisitPlan& plan) {
  bases_.assign({{visit.entry().bytes, std::nullopt, plan.havoc_runs, plan.havoc_runs, plan.doublings}});
  run_bases(visit, Stage::kHavoc);
}

void Havoc::splice(Visit& visit, const VisitPlan& plan) {
  const Entry& entry = visit.entry();
  if (visit.over() || entry.bytes.size() < 2) return;
  bases_.clear();
  if (crosses_.size() < plan.splice_attempts) crosses_.resize(plan.splice_attempts);
  for (std::uint32_t attempt = 0; attempt < plan.splice_attempts; ++attempt) {
    const std::optional<SeedId> partner = bench_.schedulers.seed->select_partner(entry.id, bench_.rng);
    if (partner &&
        beagle::splice(entry.bytes, bench_.corpus[*partner].bytes, bench_.rng, crosses_[attempt])) {
      bases_.push_back({crosses_[attempt], partner, plan.splice_runs, plan.splice_runs, plan.doublings});
    }
  }
  run_bases(visit, Stage::kSplice);
}

void Havoc::run_bases(Visit& visit, Stage stage) {
  if (bases_.empty()) return;
  visit.begin_stage(stage, bases_.size() * bases_[0].runs_planned);
  const auto origin_of = [&](std::size_t i) {
    return Origin{.stage = stage,
                  .parent = visit.entry().id,
                  .partner = bases_[recipes_[i].base].partner,
                  .depth = static_cast<std::uint32_t>(recipes_[i].stack.size())};
  };
  while (!visit.over()) {
    fill_batch(visit);
    if (recipes_.empty()) break;
    report(visit.run(Detail::kNovelty, std::ref(origin_of)));
  }
}

void Havoc::fill_batch(Visit& visit) {
  const HavocShape shape{bench_.tuning.classic_havoc, bench_.schedulers.seed->cycle(),
                         bench_.statistics.runs};
  Batch& batch = visit.batch();
  Rng& rng = bench_.rng;
  OperatorId* next_stack = stacks_.data();
  visit.begin_batch();
  recipes_.clear();
  for (std::uint32_t index = 0; index < bases_.size(); ++index) {
    for (Base& base = bases_[index]; base.runs_left > 0 && visit.has_room(); --base.runs_left) {
      const std::span<OperatorId> stack{next_stack, shape.depth(rng)};
      next_stack += stack.size();
      const Ticket ticket = scheduler_.select(stack, rng);

      Mutant mutant{batch.next_input().data(), static_cast<std::uint32_t>(base.bytes.size()), rng, shape,
                    bench_.tokens};
      std::memcpy(mutant.data, base.bytes.data(), mutant.size);
      const OperatorSet applied = apply_stack(operators_, stack, mutant);
      batch.commit(mutant.size);
      recipes_.push_back({applied, stack, ticket, index});
    }
  }
}

void Havoc::report(std::span<const Verdict> verdicts) {
  if (verdicts.empty()) return;
  for (std::size_t i = 0; i < verdicts.size(); ++i) {
    const Recipe& recipe = recipes_[i];
    const Verdict& verdict = verdicts[i];
    scheduler_.report({.ticket = recipe.ticket,
                       .stack = recipe.stack,
                       .applied = recipe.applied,
                       .find = verdict.find,
                       .new_edge = verdict.new_edge,
                       .unique_crash = verdict.unique_crash},
                      bench_.rng);
    if (verdict.find) credit_find(recipe);
  }
  // One flat pass: a loop for each stack would mispredict its end.
  const std::span<const OperatorId> last = recipes_[verdicts.size() - 1].stack;
  const std::span<const OperatorId> chosen{stacks_.data(), last.data() + last.size()};
  OperatorUse* const uses = bench_.statistics.operators.data();
  for (const OperatorId id : chosen) ++uses[id].uses;
  bench_.statistics.mutations += chosen.size();
}

void Havoc::credit_find(const Recipe& recipe) {
  ++bench_.statistics.stacked_finds;
  OperatorSet held = 0;
  for (const OperatorId id : recipe.stack) held |= OperatorSet{1} << id;
  for (std::size_t id = 0; id < operators_.size(); ++id)
    bench_.statistics.operators[id].finds += held >> id & 1;

  Base& base = bases_[recipe.base];
  if (base.doublings_left == 0) return;
  --base.doublings_left;
  base.runs_left += base.runs_planned;
  bench_.statistics.stage_total += base.runs_planned;
  base.runs_planned *= 2;
}

}  // namespace beagle
