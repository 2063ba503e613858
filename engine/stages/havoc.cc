#include "engine/stages/havoc.h"

#include <algorithm>
#include <cstring>

namespace beagle {
namespace {

/// Fetching another entry misses the cache, so each serves several mutants.
constexpr std::size_t kMutantsPerDonor = 8;
constexpr std::size_t kMaxHotSpots = 32;
/// One mutant in this many has all its changes near one hot spot.
constexpr std::uint32_t kMutantsPerFocus = 2;

}  // namespace

Havoc::Havoc(Workbench& bench)
    : bench_{bench},
      scheduler_{*bench.schedulers.mutation},
      operators_{operators_of(scheduler_.table(), bench.tuning.classic_havoc)},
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
  find_hot_spots(visit.entry());
  run_bases(visit, Stage::kHavoc);
  hot_spots_.clear();
}

/// The change that made an entry a find led the target into new code, which is likely to read the bytes
/// nearby.
void Havoc::find_hot_spots(const Entry& entry) {
  if (bench_.tuning.classic_havoc || !entry.parent) return;
  const ByteView own = entry.bytes;
  const ByteView parent = bench_.corpus[*entry.parent].bytes;
  const auto note = [&](auto offset) { hot_spots_.push_back(static_cast<std::uint32_t>(offset)); };
  if (own.size() != parent.size()) {
    note(std::ranges::mismatch(own, parent).in1 - own.begin());
    note(own.rend() - std::mismatch(own.rbegin(), own.rend(), parent.rbegin(), parent.rend()).first);
    return;
  }
  for (std::size_t at = 0; at < own.size() && hot_spots_.size() < kMaxHotSpots; ++at) {
    if (own[at] == parent[at]) continue;
    note(at);
    at += 7;  // A changed word is one spot.
  }
}

void Havoc::focus(Mutant& mutant) const {
  Rng& rng = bench_.rng;
  if (hot_spots_.empty() || rng.below(kMutantsPerFocus) != 0) return;
  const std::uint32_t spot = hot_spots_[rng.below(static_cast<std::uint32_t>(hot_spots_.size()))];
  mutant.focus_width = 8U << rng.below(4);
  // Programs mostly read forwards.
  mutant.focus = spot - std::min(spot, mutant.focus_width / 4);
}

ByteView Havoc::pick_donor(ByteView fallback) {
  const Entry& donor = bench_.corpus[bench_.rng.below(bench_.corpus.size())];
  return donor.usable() ? donor.bytes : fallback;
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
  const bool classic = bench_.tuning.classic_havoc;
  const HavocShape shape{classic, bench_.schedulers.seed->cycle(), bench_.statistics.runs, runs_since_find_};
  ByteView donor;
  Batch& batch = visit.batch();
  Rng& rng = bench_.rng;
  OperatorId* next_stack = stacks_.data();
  visit.begin_batch();
  recipes_.clear();
  for (std::uint32_t index = 0; index < bases_.size(); ++index) {
    for (Base& base = bases_[index]; base.runs_left > 0 && visit.has_room(); --base.runs_left) {
      const std::span<OperatorId> stack{next_stack,
                                        classic ? HavocShape::classic_depth(rng) : depths_.draw(rng)};
      next_stack += stack.size();
      const Ticket ticket = scheduler_.select(stack, rng);

      if (!classic && recipes_.size() % kMutantsPerDonor == 0) donor = pick_donor(base.bytes);
      Mutant mutant{batch.next_input().data(),
                    static_cast<std::uint32_t>(base.bytes.size()),
                    rng,
                    shape,
                    bench_.tokens,
                    donor};
      focus(mutant);
      std::memcpy(mutant.data, base.bytes.data(), mutant.size);
      const OperatorSet applied = apply_stack(operators_, stack, mutant);
      batch.commit(mutant.size);
      recipes_.push_back({applied, stack, ticket, index});
    }
  }
}

void Havoc::report(std::span<const Verdict> verdicts) {
  if (verdicts.empty()) return;
  runs_since_find_ += verdicts.size();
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
    if (verdict.find) credit_find(recipe, verdict.new_edge);
  }
  // One flat pass: a loop for each stack would mispredict its end.
  const std::span<const OperatorId> last = recipes_[verdicts.size() - 1].stack;
  const std::span<const OperatorId> chosen{stacks_.data(), last.data() + last.size()};
  OperatorUse* const uses = bench_.statistics.operators.data();
  for (const OperatorId id : chosen) ++uses[id].uses;
  bench_.statistics.mutations += chosen.size();
}

void Havoc::credit_find(const Recipe& recipe, bool new_edge) {
  runs_since_find_ = 0;
  if (!bench_.tuning.classic_havoc)
    depths_.report_find(static_cast<std::uint32_t>(recipe.stack.size()), new_edge);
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
