#include "darwin/encoding.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace beagle::darwin {
namespace {

constexpr double kDeviation = 0.25;
constexpr double kLeastGene = 0.001;

Weights initial_bits(std::size_t parent, OperatorSet usable, Rng& rng) {
  OperatorSet enabled = parent == 0 ? ~OperatorSet{0} : 0;
  while ((enabled & usable) == 0) enabled = rng.next();
  Weights genes{};
  for (std::size_t id = 0; id < kMaxOperators; ++id) genes[id] = contains(enabled, id) ? 1 : 0;
  return genes;
}

double invert(double gene, Rng& /*rng*/) { return gene > 0 ? 0 : 1; }

Weights initial_reals(std::size_t /*parent*/, OperatorSet /*usable*/, Rng& rng) {
  Weights genes{};
  for (double& gene : genes) gene = std::max(rng.unit(), kLeastGene);
  return genes;
}

/// Box and Muller's transform. The standard library's distributions differ between implementations.
double add_normal(double gene, Rng& rng) {
  const double radius = std::sqrt(-2 * std::log(1 - rng.unit()));
  return std::max(gene + kDeviation * radius * std::cos(2 * std::numbers::pi * rng.unit()), kLeastGene);
}

double add_normal_up_to_one(double gene, Rng& rng) { return std::min(add_normal(gene, rng), 1.0); }

}  // namespace

const Encoding kBinaryEncoding{.initial = initial_bits, .perturb = invert};
const Encoding kRealEncoding{.initial = initial_reals, .perturb = add_normal};
const Encoding kBoundedRealEncoding{.initial = initial_reals, .perturb = add_normal_up_to_one};

}  // namespace beagle::darwin
