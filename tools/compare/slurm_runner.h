#pragma once

#include <optional>
#include <span>
#include <string>

#include "tools/compare/plan.h"
#include "tools/compare/result.h"
#include "tools/compare/store.h"

namespace beagle::compare {

/// Like run_trials(), but submits the trials that neither `store` nor Slurm has, and waits for all. A stop
/// leaves them with Slurm. A task that fails is submitted once more; if trials are still missing when all
/// have ended, this throws a UserError. `arguments` are those that `plan` was made from.
[[nodiscard]] std::optional<Results> run_trials_on_slurm(const Plan& plan, const ResultStore& store,
                                                         std::span<const std::string> arguments);

/// For trials that are to run here: throws a UserError if tasks on Slurm may still write to their folders.
void refuse_while_slurm_has_trials(const Plan& plan);

}  // namespace beagle::compare
