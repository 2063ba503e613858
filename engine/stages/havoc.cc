// Applies stacks of operators that the mutation scheduler chooses: to the entry, then to its crosses with
// others.

#include <algorithm>
#include <cstring>

#include "engine/mutation/messages.h"
#include "engine/mutation/operators.h"
#include "engine/mutation/stack_depths.h"
#include "engine/stages/stage.h"

namespace beagle {
namespace {

/// Fetching another entry misses the cache, so each serves several mutants.
constexpr std::size_t kMutantsPerDonor = 8;
constexpr std::size_t kMaxHotSpots = 32;
/// One mutant in this many has all its changes near one hot spot.
constexpr std::uint32_t kMutantsPerFocus = 2;
/// And one in this many lets its length fields go wrong.
constexpr std::size_t kMutantsPerWrongLength = 4;

constexpr Operation kHavocOperations[] = {{"havoc", "havoc", StageKind::kHavoc},
                                          {"splice", "splice", StageKind::kSplice}};

class Havoc : public Stage {
 public:
  /// Initialises the mutation scheduler.
  Havoc(Visit& visit, bool has_messages)
      : Stage{visit, "havoc", kHavocOperations},
        corpus_{visit.corpus()},
        rng_{visit.rng()},
        classic_{visit.tuning().classic_havoc},
        scheduler_{visit.mutation_scheduler()},
        operators_{operators_of(scheduler_.table(), classic_)},
        usable_{usable_operators(operators_, visit.tokens())},
        stacks_(std::size_t{wire::kMaxBatchInputs} * HavocShape::kMaxDepth),
        message_(has_messages ? wire::kMaxInputSize : 0) {
    recipes_.reserve(wire::kMaxBatchInputs);
    scheduler_.init(names_of(operators_), usable_, rng_);
    for (const Operator& op : operators_) uses_.push_back({.name = std::string{op.name}});
  }

  void run(const VisitPlan& plan) override {
    // More tokens may allow more operators.
    const OperatorSet usable = usable_operators(operators_, visit_.tokens());
    if (std::exchange(usable_, usable) != usable) scheduler_.set_usable(usable);
    bases_.assign({{visit_.entry().bytes, std::nullopt, plan.havoc_runs, plan.havoc_runs, plan.doublings}});
    find_hot_spots(visit_.entry());
    run_bases(kHavocOperations[0]);
    hot_spots_.clear();
    splice(plan);
  }

  void resume(const Status& earlier) override {
    mutations_ = earlier.mutations;
    finds_ = earlier.stacked_finds;
    for (const OperatorUse& saved : earlier.operators) {
      if (const auto use = std::ranges::find(uses_, saved.name, &OperatorUse::name); use != uses_.end())
        *use = saved;
    }
  }
  void describe(Status& status) const override {
    status.mutations = mutations_;
    status.stacked_finds = finds_;
    status.operators = uses_;
  }

 private:
  /// An input to make mutants of. All the bases of a stage share batches.
  struct Base {
    ByteView bytes;
    std::optional<SeedId> partner;
    std::uint64_t runs_left;
    std::uint64_t runs_planned;
    std::uint32_t doublings_left;
  };

  /// How one input of the batch was made.
  struct Recipe {
    OperatorSet applied;
    std::span<const OperatorId> stack;
    Ticket ticket;
    std::uint32_t base;
  };

  void splice(const VisitPlan& plan);
  void run_bases(const Operation& operation);
  void find_hot_spots(const Entry& entry);
  [[nodiscard]] std::uint32_t draw_depth();
  /// Both fill `mutant`, which has the size of `base`.
  OperatorSet change_whole(const Base& base, std::span<const OperatorId> stack, Mutant& mutant);
  OperatorSet change_message(const Base& base, std::span<const OperatorId> stack, Mutant& mutant);
  void fill_batch();
  [[nodiscard]] ByteView pick_donor(ByteView fallback);
  void focus(Mutant& mutant) const;
  void report(std::span<const Gain> gains);
  void credit_find(const Recipe& recipe, bool new_edge);

  Corpus& corpus_;
  Rng& rng_;
  const bool classic_;
  MutationScheduler& scheduler_;
  const std::span<const Operator> operators_;
  OperatorSet usable_;
  StackDepths depths_;
  std::vector<OperatorUse> uses_;
  std::uint64_t mutations_ = 0, finds_ = 0, runs_since_find_ = 0;
  /// Where the visited entry differs from its parent.
  std::vector<std::uint32_t> hot_spots_;
  std::vector<Length> lengths_;
  std::vector<Base> bases_;
  std::vector<Bytes> crosses_;
  std::vector<Recipe> recipes_;
  /// The batch's stacks, end to end.
  std::vector<OperatorId> stacks_;
  /// Under --network, room for the one message that a stack changes.
  Bytes message_;
};

/// The change that made an entry a find led the target into new code, which is likely to read the bytes
/// nearby.
void Havoc::find_hot_spots(const Entry& entry) {
  if (classic_ || !entry.parent) return;
  const ByteView own = entry.bytes;
  const ByteView parent = corpus_[*entry.parent].bytes;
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
  Rng& rng = rng_;
  if (hot_spots_.empty() || rng.below(kMutantsPerFocus) != 0) return;
  const std::uint32_t spot = hot_spots_[rng.below(static_cast<std::uint32_t>(hot_spots_.size()))];
  mutant.focus_width = 8U << rng.below(4);
  // Programs mostly read forwards.
  mutant.focus = spot - std::min(spot, mutant.focus_width / 4);
}

ByteView Havoc::pick_donor(ByteView fallback) {
  const Entry& donor = corpus_[rng_.below(corpus_.size())];
  return donor.usable() ? donor.bytes : fallback;
}

void Havoc::splice(const VisitPlan& plan) {
  const Entry& entry = visit_.entry();
  if (visit_.over() || entry.bytes.size() < 2) return;
  bases_.clear();
  if (crosses_.size() < plan.splice_attempts) crosses_.resize(plan.splice_attempts);
  for (std::uint32_t attempt = 0; attempt < plan.splice_attempts; ++attempt) {
    const std::optional<SeedId> partner = visit_.select_partner();
    if (partner && beagle::splice(entry.bytes, corpus_[*partner].bytes, rng_, crosses_[attempt])) {
      bases_.push_back({crosses_[attempt], partner, plan.splice_runs, plan.splice_runs, plan.doublings});
    }
  }
  run_bases(kHavocOperations[1]);
}

void Havoc::run_bases(const Operation& operation) {
  if (bases_.empty()) return;
  visit_.begin(operation);
  const auto origin_of = [&](std::size_t i) {
    return Origin{.operation = operation.name,
                  .parent = visit_.entry().id,
                  .partner = bases_[recipes_[i].base].partner,
                  .depth = static_cast<std::uint32_t>(recipes_[i].stack.size())};
  };
  while (!visit_.over()) {
    fill_batch();
    if (recipes_.empty()) break;
    report(visit_.run(Detail::kNovelty, std::ref(origin_of)));
  }
}

std::uint32_t Havoc::draw_depth() {
  if (classic_) return HavocShape::classic_depth(rng_);
  const std::uint32_t scheduled = scheduler_.select_depth(rng_);
  return scheduled != 0 ? scheduled : depths_.draw(rng_);
}

OperatorSet Havoc::change_whole(const Base& base, std::span<const OperatorId> stack, Mutant& mutant) {
  focus(mutant);
  if (!visit_.lengths().empty() && !base.partner && recipes_.size() % kMutantsPerWrongLength != 0)
    mutant.lengths = lengths_ = visit_.lengths();
  std::memcpy(mutant.data, base.bytes.data(), mutant.size);
  return apply_stack(operators_, stack, mutant);
}

OperatorSet Havoc::change_message(const Base& base, std::span<const OperatorId> stack, Mutant& mutant) {
  const ByteView old = pick_message(base.bytes, rng_);
  Mutant inner{message_.data(), static_cast<std::uint32_t>(old.size()), rng_, mutant.shape,
               mutant.tokens,   pick_message(mutant.donor, rng_)};
  std::ranges::copy(old, inner.data);
  const OperatorSet applied = apply_stack(operators_, stack, inner);
  std::ranges::copy(base.bytes, mutant.data);
  const auto at = static_cast<std::uint32_t>(old.data() - base.bytes.data());
  return mutant.replace(at, static_cast<std::uint32_t>(old.size()), {inner.data, inner.size}) ? applied : 0;
}

void Havoc::fill_batch() {
  const HavocShape shape{classic_, visit_.cycle(), visit_.evaluator().runs(), runs_since_find_};
  ByteView donor;
  Batch& batch = visit_.batch();
  Rng& rng = rng_;
  OperatorId* next_stack = stacks_.data();
  visit_.begin_batch();
  recipes_.clear();
  for (std::uint32_t index = 0; index < bases_.size(); ++index) {
    for (Base& base = bases_[index]; base.runs_left > 0 && visit_.has_room(); --base.runs_left) {
      const std::span<OperatorId> stack{next_stack, draw_depth()};
      next_stack += stack.size();
      const Ticket ticket = scheduler_.select(stack, rng);

      if (!classic_ && recipes_.size() % kMutantsPerDonor == 0) donor = pick_donor(base.bytes);
      Mutant mutant{batch.next_input().data(),
                    static_cast<std::uint32_t>(base.bytes.size()),
                    rng,
                    shape,
                    visit_.tokens(),
                    donor};
      const OperatorSet applied =
          message_.empty() ? change_whole(base, stack, mutant) : change_message(base, stack, mutant);
      batch.commit(mutant.size);
      recipes_.push_back({applied, stack, ticket, index});
    }
  }
}

void Havoc::report(std::span<const Gain> gains) {
  if (gains.empty()) return;
  runs_since_find_ += gains.size();
  const std::span<const RunResult> results = visit_.batch().results();
  for (std::size_t i = 0; i < gains.size(); ++i) {
    const Recipe& recipe = recipes_[i];
    const Gain& gain = gains[i];
    scheduler_.report({.ticket = recipe.ticket,
                       .stack = recipe.stack,
                       .applied = recipe.applied,
                       .find = gain.find,
                       .new_edge = gain.new_edge,
                       .unique_crash = gain.unique_crash,
                       .work = work_of(results[i]),
                       .growth = gain.find ? visit_.growth_of(i) : 1},
                      rng_);
    if (gain.find) credit_find(recipe, gain.new_edge);
  }
  // One flat pass: a loop for each stack would mispredict its end.
  const std::span<const OperatorId> last = recipes_[gains.size() - 1].stack;
  const std::span<const OperatorId> chosen{stacks_.data(), last.data() + last.size()};
  OperatorUse* const uses = uses_.data();
  for (const OperatorId id : chosen) ++uses[id].uses;
  mutations_ += chosen.size();
}

void Havoc::credit_find(const Recipe& recipe, bool new_edge) {
  runs_since_find_ = 0;
  if (!classic_) depths_.report_find(static_cast<std::uint32_t>(recipe.stack.size()), new_edge);
  ++finds_;
  OperatorSet held = 0;
  for (const OperatorId id : recipe.stack) held |= OperatorSet{1} << id;
  for (std::size_t id = 0; id < operators_.size(); ++id) uses_[id].finds += held >> id & 1;

  Base& base = bases_[recipe.base];
  if (base.doublings_left == 0) return;
  --base.doublings_left;
  base.runs_left += base.runs_planned;
  base.runs_planned *= 2;
}

}  // namespace

std::unique_ptr<Stage> havoc_stage(Visit& visit, const CampaignOptions& options) {
  return std::make_unique<Havoc>(visit, options.target.network.has_value());
}

}  // namespace beagle
