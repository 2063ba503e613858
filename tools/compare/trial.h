#pragma once

#include <optional>

#include "tools/compare/plan.h"
#include "tools/compare/result.h"

namespace beagle::compare {

/// Runs a trial from its start and measures it. Gives nothing if a stop was requested, and throws a
/// UserError if the fuzzer failed. For a process of its own, as supervise() is.
[[nodiscard]] std::optional<TrialResult> run_trial(const Plan& plan, TrialId trial);

/// The end of a log, to follow a colon in an error's cause. Empty if it has no text.
[[nodiscard]] std::string last_lines(const std::filesystem::path& file);

}  // namespace beagle::compare
