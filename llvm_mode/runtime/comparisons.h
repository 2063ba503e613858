#pragma once

#include "base/wire/comparisons.h"

namespace beagle::runtime {

/// From now on this process, which must be one for a single input, adds its comparisons to `log`.
void log_comparisons(wire::ComparisonLog& log);

}  // namespace beagle::runtime
