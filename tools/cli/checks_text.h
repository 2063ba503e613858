#pragma once

#include <string>

#include "engine/bugs/bug_list.h"
#include "engine/status.h"

// How the commands say which sanitizers checked how many runs.
namespace beagle {

/// "address 1.2M, undefined 1.2M; building memory, 3 of 40". Empty if there is nothing to say.
[[nodiscard]] std::string brief_checks(const Status& status);

/// Sentences on the runs that each sanitizer checked, and on those that were `wanted` and checked none. Empty
/// for a campaign without sanitizers. `bugs` may be null.
[[nodiscard]] std::string checks_text(const Status& status, Sanitizers wanted, const BugList* bugs);

}  // namespace beagle
