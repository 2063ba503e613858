#pragma once

#include <optional>

#include "tools/compare/plan.h"
#include "tools/compare/result.h"
#include "tools/compare/store.h"

namespace beagle::compare {

/// Runs the trials that `store` lacks, showing progress, and gives the results of all. Gives nothing if a
/// stop was requested. Throws a UserError if a trial fails.
///
/// Every configuration has its first trial before any has its second, and each round starts one further
/// along, so that neither a core nor a busy spell of the machine favours one configuration.
[[nodiscard]] std::optional<Results> run_trials(const Plan& plan, const ResultStore& store);

}  // namespace beagle::compare
