#pragma once

#include <filesystem>
#include <string>

#include "engine/job.h"
#include "tools/cli/terminal.h"

namespace beagle {

/// What a campaign did, where its findings are, and how to replay one.
[[nodiscard]] std::string closing_summary(const CampaignOptions& options, const JobResult& result,
                                          const Terminal& terminal, const std::string& about_bugs = {});

/// Follows the list of bugs. `campaign` is the folder of -o, which may hold other instances too.
[[nodiscard]] std::string next_steps(const BugList& list, const Status& status,
                                     const std::filesystem::path& campaign);

}  // namespace beagle
