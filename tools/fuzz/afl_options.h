#pragma once

#include <string>
#include <vector>

#include "tools/fuzz/options.h"

// The flags and variables that afl-fuzz has so that scripts written for AFL and AFL++ run unchanged.
namespace beagle {

[[nodiscard]] std::vector<Option> afl_options(FuzzOptions& options);
[[nodiscard]] std::vector<Option> afl_variables(FuzzOptions& options);

/// Throws a UserError for flags that contradict each other.
void check_afl_options(const CampaignOptions& campaign);

/// After parsing: points the campaign at its instance's folder, which is also where AFL++ left one.
void place_instance(FuzzOptions& options);

/// Where Beagle does not do what the user's flags would do in AFL.
[[nodiscard]] std::vector<std::string> afl_notices(const FuzzOptions& options);

}  // namespace beagle
