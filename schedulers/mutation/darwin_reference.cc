#include "schedulers/mutation/darwin_reference.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "schedulers/mutation/darwin.h"

namespace beagle {
namespace {

constexpr std::uint8_t kHasFirstGene = 1;
constexpr std::uint8_t kVeryFirstChild = 2;

}  // namespace

std::string DarwinReferenceScheduler::name() const { return darwin_name("darwin-reference", population_); }

std::vector<SchedulerStatistic> DarwinReferenceScheduler::statistics() const {
  const auto frozen = std::ranges::count_if(parents_, [](const Parent& parent) { return parent.scored; });
  return {{"darwin_frozen", std::to_string(frozen)}};
}

void DarwinReferenceScheduler::init(std::span<const std::string_view> operators, OperatorSet usable,
                                    Rng& rng) {
  operator_count_ = operators.size();
  genes_ = usable;
  set_usable(usable);
  parents_.resize(population_.parents);
  for (Parent& parent : parents_) parent.enabled = rng.next();
  very_first_child_ = rng.next();
  parents_[0].first_genes = very_first_child_ & 1;
}

void DarwinReferenceScheduler::set_usable(OperatorSet usable) {
  genes_ = (genes_ & usable) != 0 ? genes_ & usable : usable;
  gene_list_.clear();
  for (std::size_t id = 0; id < operator_count_; ++id) {
    if (contains(genes_, id)) gene_list_.push_back(static_cast<OperatorId>(id));
  }
}

OperatorId DarwinReferenceScheduler::first_enabled(OperatorSet enabled, OperatorId start) {
  if (enabled == 0) return start;
  const OperatorSet ahead = enabled & ~first_operators(start);
  return static_cast<OperatorId>(std::countr_zero(ahead != 0 ? ahead : enabled));
}

OperatorSet DarwinReferenceScheduler::genes_of(Child child) const {
  if ((child.flags & kVeryFirstChild) != 0) return very_first_child_;
  const OperatorSet inherited = parents_[child.parent].enabled ^ (OperatorSet{1} << child.inverted);
  return (inherited & ~OperatorSet{1}) | (child.flags & kHasFirstGene);
}

Ticket DarwinReferenceScheduler::select(std::span<OperatorId> stack, Rng& rng) {
  const auto random_gene = [&] {
    return gene_list_[rng.below(static_cast<std::uint32_t>(gene_list_.size()))];
  };
  Child child{.parent = next_parent_, .place = next_place_, .inverted = 0, .flags = kVeryFirstChild};
  if (std::exchange(started_, true)) {
    std::uint64_t& first_genes = parents_[child.parent].first_genes;
    child.inverted = random_gene();
    if (child.inverted == 0) first_genes ^= std::uint64_t{1} << child.place;
    child.flags = contains(first_genes, child.place) ? kHasFirstGene : 0;
  }
  if (++next_place_ == population_.children) {
    next_place_ = 0;
    if (++next_parent_ == population_.parents) next_parent_ = 0;
  }
  std::fill(stack.begin(), stack.end(), first_enabled(genes_of(child) & genes_, random_gene()));
  return std::bit_cast<Ticket>(child);
}

void DarwinReferenceScheduler::report(const MutationReport& result, Rng& /*rng*/) {
  const auto child = std::bit_cast<Child>(result.ticket);
  Parent& parent = parents_[child.parent];
  if (parent.scored) return;
  if (result.find && !parent.heir) parent.heir = genes_of(child);
  if (parent.heir && child.place + 1U == population_.children) {
    parent.enabled = *parent.heir;
    parent.scored = true;
    if (!first_to_score_) first_to_score_ = child.parent;
  }
}

void DarwinReferenceScheduler::add_chances(OperatorSet enabled, double share,
                                           std::vector<double>& chances) const {
  for (const OperatorId start : gene_list_) {
    chances[first_enabled(enabled & genes_, start)] += share / static_cast<double>(gene_list_.size());
  }
}

/// The parents' mean; their children differ from them by chance alone.
std::vector<double> DarwinReferenceScheduler::distribution() const {
  std::vector<double> chances(operator_count_);
  for (const Parent& parent : parents_) {
    add_chances(parent.enabled, 1 / static_cast<double>(parents_.size()), chances);
  }
  return chances;
}

std::vector<double> DarwinReferenceScheduler::best_distribution() const {
  std::vector<double> chances(operator_count_);
  add_chances(parents_[first_to_score_.value_or(0)].enabled, 1, chances);
  return chances;
}

void DarwinReferenceScheduler::save(StateWriter& out) const {
  out.put(next_parent_);
  out.put(next_place_);
  out.put_flag(first_to_score_.has_value());
  out.put(first_to_score_.value_or(0));
  for (const Parent& parent : parents_) {
    out.put(parent.heir.value_or(parent.enabled));
    out.put(parent.first_genes);
    out.put_flag(parent.heir.has_value() || parent.scored);
  }
}

void DarwinReferenceScheduler::load(StateReader& in) {
  const auto next_parent = in.get<std::uint8_t>();
  const auto next_place = in.get<std::uint8_t>();
  const bool any_scored = in.get_flag();
  const auto first_to_score = in.get<std::uint8_t>();
  StateReader::require(std::max(next_parent, first_to_score) < population_.parents &&
                       next_place < population_.children);
  std::vector<Parent> parents(population_.parents);
  for (Parent& parent : parents) {
    in.get(parent.enabled);
    in.get(parent.first_genes);
    parent.scored = in.get_flag();
  }
  parents_ = std::move(parents);
  started_ = true;
  next_parent_ = next_parent;
  next_place_ = next_place;
  if (any_scored) first_to_score_ = first_to_score;
}

}  // namespace beagle
