#pragma once

#include <string>
#include <vector>

#include "tools/fuzz/options.h"

// The flags and variables that afl-fuzz has so that scripts written for AFL and AFL++ run unchanged.
namespace beagle {

[[nodiscard]] std::vector<Option> afl_options(FuzzOptions& options);
/// -M, -S and -F.
[[nodiscard]] std::vector<Option> sync_options(FuzzOptions& options);
[[nodiscard]] std::vector<Option> afl_variables(FuzzOptions& options);

/// Throws a UserError for flags that contradict each other.
void check_afl_options(const CampaignOptions& campaign);

/// What to say at the start, such as where Beagle does not do what the user's flags would do in AFL.
[[nodiscard]] std::vector<std::string> afl_notices(const FuzzOptions& options);

/// The AFL_ variables that are set and that nothing in Beagle reads.
[[nodiscard]] std::vector<std::string> unread_variables(const CommandTable& table);

}  // namespace beagle
