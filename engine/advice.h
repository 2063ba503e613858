#pragma once

#include <optional>
#include <string>

#include "engine/evaluation/evaluator.h"

// What a user would want to know about the target, and could not tell from the screen.
namespace beagle {

/// Names the libraries that the program is linked to and that give no coverage, other than the system's own.
[[nodiscard]] std::optional<std::string> advice_on_libraries(const TargetOptions& target);

/// Names the functions with the most unstable edges.
[[nodiscard]] std::optional<std::string> advice_on_stability(const TargetOptions& target,
                                                             Evaluator& evaluator);

}  // namespace beagle
