#pragma once

#include <cstddef>

#include "base/rng.h"
#include "darwin/distribution.h"

namespace beagle::darwin {

/// What a solution's genes may be. There is one gene per operator, and it acts as that operator's weight.
struct Encoding {
  /// The genes that parent number `parent`, from 0, starts with.
  Weights (*initial)(std::size_t parent, OperatorSet usable, Rng& rng);
  /// A child's value for the one gene in which it differs from its parent.
  double (*perturb)(double gene, Rng& rng);
};

/// An operator is on (1) or off (0), and a perturbation switches it. The first parent has all of them on.
extern const Encoding kBinaryEncoding;

/// Genes start uniform in [0, 1]. A perturbation adds a normal draw of deviation 0.25, down to 0.001.
extern const Encoding kRealEncoding;
/// The same, up to 1. Without a bound the first winners grow until no step matters beside them.
extern const Encoding kBoundedRealEncoding;

}  // namespace beagle::darwin
