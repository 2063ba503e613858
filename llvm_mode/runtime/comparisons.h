#pragma once

#include "base/wire/comparisons.h"

namespace beagle::runtime {

/// From now on this process adds its comparisons to `log`, as those of one run.
void log_comparisons(wire::ComparisonLog& log);
void stop_logging_comparisons();

}  // namespace beagle::runtime
