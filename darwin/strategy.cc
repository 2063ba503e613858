#include "darwin/strategy.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace beagle::darwin {
namespace {

/// One uniform turn per this many candidates keeps evidence coming on operators that all parents have
/// dropped.
constexpr std::size_t kCandidatesPerUniformTurn = 8;

}  // namespace

Strategy::Strategy(const Encoding& encoding, Population population, OperatorSet usable, Rng& rng)
    : encoding_{&encoding},
      family_size_{1 + population.children},
      usable_{usable},
      genes_(population.parents * family_size_),
      mix_(genes_.size() + std::max<std::size_t>(1, genes_.size() / kCandidatesPerUniformTurn)) {
  for (std::size_t family = 0; family < population.parents; ++family) {
    genes_[family * family_size_] = encoding.initial(family, usable, rng);
  }
  breed(rng);
}

void Strategy::set_usable(OperatorSet usable) {
  usable_ = usable;
  rebuild_mix();
}

Weights Strategy::chances() const {
  Weights mean{};
  for (const Distribution& member : mix_) {
    for (std::size_t id = 0; id < kMaxOperators; ++id) {
      mean[id] += member.chances()[id] / static_cast<double>(mix_.size());
    }
  }
  return mean;
}

const Distribution& Strategy::best_parent() const {
  std::size_t best = 0;
  double best_fitness = 0;
  for (std::size_t parent = 0; parent < genes_.size(); parent += family_size_) {
    const double own = fitness(parent, FindLedger::kAllReaders);
    if (own <= best_fitness) continue;
    best = parent;
    best_fitness = own;
  }
  return mix_[best];
}

/// The fourth power of the runs so far gives the last fifth of a campaign, however long, the most say.
/// Otherwise the flood of easy early finds would outvote the present.
double Strategy::recency() const {
  const auto runs = static_cast<double>(earlier_runs_ + window_runs_);
  return (runs * runs) * (runs * runs);
}

void Strategy::record_find(std::span<const OperatorId> stack, double worth, Rng& rng) {
  ++window_finds_;
  // Each family is shown a random half of the finds. So the searches stay independent, and agree only as far
  // as the evidence is clear.
  ledger_.add(stack, mix_, worth * recency(), rng.next());
}

void Strategy::next_generation(Rng& rng) {
  work_.settle(chances(), recency(), window_finds_);
  for (std::size_t family = 0; family * family_size_ < genes_.size(); ++family) promote_fittest(family);
  breed(rng);

  if (window_finds_ < kWantedFinds) window_ = std::min(window_ * 2, kGreatestWindow);
  if (window_finds_ > 2 * kWantedFinds) window_ = std::max(window_ / 2, kLeastWindow);
  earlier_runs_ += std::exchange(window_runs_, 0);
  window_finds_ = 0;
  ++generation_;
}

/// Ties go to the parent, then to the earliest child.
void Strategy::promote_fittest(std::size_t family) {
  const std::size_t parent = family * family_size_;
  const FindLedger::Readers reader = FindLedger::Readers{1} << family;
  double best_fitness = fitness(parent, reader);
  for (std::size_t child = parent + 1; child < parent + family_size_; ++child) {
    const double own = fitness(child, reader);
    if (own <= best_fitness) continue;
    best_fitness = own;
    genes_[parent] = genes_[child];
  }
}

void Strategy::breed(Rng& rng) {
  for (std::size_t parent = 0; parent < genes_.size(); parent += family_size_) {
    for (std::size_t child = parent + 1; child < parent + family_size_; ++child) {
      genes_[child] = genes_[parent];
      double& gene = genes_[child][random_member(usable_, rng)];
      gene = encoding_->perturb(gene, rng);
    }
  }
  rebuild_mix();
}

void Strategy::rebuild_mix() {
  for (std::size_t i = 0; i < mix_.size(); ++i) {
    mix_[i] = i < genes_.size() ? Distribution{genes_[i], usable_} : Distribution::uniform(usable_);
  }
  ++ticket_;
}

void Strategy::save(StateWriter& out) const {
  out.put<std::uint64_t>(genes_.size());
  for (const Weights& candidate : genes_) {
    for (const double gene : candidate) out.put(gene);
  }
  out.put<std::uint64_t>(turn_);
  for (const auto count : {generation_, earlier_runs_, window_, window_runs_, window_finds_}) out.put(count);
  ledger_.save(out);
}

void Strategy::load(StateReader& in) {
  Strategy loaded = *this;
  StateReader::require(in.get<std::uint64_t>() == genes_.size());
  for (Weights& candidate : loaded.genes_) {
    for (double& gene : candidate) {
      in.get(gene);
      StateReader::require(std::isfinite(gene) && gene >= 0);
    }
  }
  loaded.turn_ = in.get<std::uint64_t>() % mix_.size();
  for (auto* count : {&loaded.generation_, &loaded.earlier_runs_, &loaded.window_, &loaded.window_runs_,
                      &loaded.window_finds_}) {
    in.get(*count);
  }
  loaded.window_ = std::clamp(loaded.window_, kLeastWindow, kGreatestWindow);
  loaded.ledger_ = FindLedger::load(in);
  loaded.rebuild_mix();
  *this = std::move(loaded);
}

}  // namespace beagle::darwin
