#pragma once

#include <filesystem>
#include <string>

#include "engine/campaign.h"
#include "engine/triage/bug_list.h"
#include "tools/cli/terminal.h"

namespace beagle {

/// What a campaign did, where its findings are, and how to replay one. If they are not in the
/// options' folder, `workers` is a pattern for the folders that hold them.
[[nodiscard]] std::string closing_summary(const CampaignOptions& options, const CampaignResult& result,
                                          const Terminal& terminal, const std::string& about_bugs = "",
                                          const std::filesystem::path& workers = {});

/// Follows the list of bugs. `campaign` is the folder of -o, which may hold other instances too.
[[nodiscard]] std::string next_steps(const BugList& list, const std::filesystem::path& campaign);

}  // namespace beagle
