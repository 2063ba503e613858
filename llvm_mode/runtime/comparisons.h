#pragma once

#include "llvm_mode/runtime/connection.h"

namespace beagle::runtime {

/// From now on this process adds its comparisons to `log`, as those of one run.
void log_comparisons(wire::ComparisonLog& log);
void stop_logging_comparisons();

/// For a process that has just been born. See wire::Orders::scoring.
void follow_orders_to_score(const Connection& fuzzer);

}  // namespace beagle::runtime
