#pragma once

#include <optional>

#include "tools/compare/plan.h"
#include "tools/compare/result.h"
#include "tools/compare/store.h"

namespace beagle::compare {

/// Runs the trials that `store` lacks, showing progress, and gives the results of all. Gives nothing if a
/// stop was requested. Throws a UserError if a trial fails.
[[nodiscard]] std::optional<Results> run_trials(const Plan& plan, const ResultStore& store);

}  // namespace beagle::compare
