#include "darwin/work_ledger.h"

#include <cmath>
#include <utility>

namespace beagle::darwin {
namespace {

/// Of the mean, added to every estimate, so that what was hardly tried does not look free.
constexpr double kCaution = 0.05;

}  // namespace

void WorkLedger::settle(const Weights& chances, double recency, std::uint64_t finds) {
  // It forgets at the pace at which FindLedger does.
  const double kept = std::exp(-static_cast<double>(finds) / FindLedger::kCapacity);
  mean_ = 0;
  for (std::size_t id = 0; id < kMaxOperators; ++id) {
    const double work = std::exchange(unsettled_[id], 0);
    alone_[id] = alone_[id] * kept + (chances[id] > 0 ? work * recency / chances[id] : 0);
    mean_ += chances[id] * alone_[id];
  }
}

double WorkLedger::estimate(const Distribution& candidate) const {
  if (mean_ <= 0 || stacks_ == 0) return 1;
  double work = kCaution;
  for (std::size_t id = 0; id < kMaxOperators; ++id) work += candidate.chances()[id] * alone_[id] / mean_;
  // A find's odds are those of a whole piece of its stack.
  return std::pow(work, static_cast<double>(operators_) / static_cast<double>(stacks_));
}

void WorkLedger::save(StateWriter& out) const {
  FieldWriter{out}(mean_, stacks_, operators_);
  for (std::size_t id = 0; id < kMaxOperators; ++id) FieldWriter{out}(unsettled_[id], alone_[id]);
}

WorkLedger WorkLedger::load(StateReader& in) {
  WorkLedger ledger;
  FieldReader{in}(ledger.mean_, ledger.stacks_, ledger.operators_);
  for (std::size_t id = 0; id < kMaxOperators; ++id)
    FieldReader{in}(ledger.unsettled_[id], ledger.alone_[id]);
  return ledger;
}

}  // namespace beagle::darwin
