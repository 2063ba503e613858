#pragma once

#include <filesystem>
#include <string>

#include "engine/campaign.h"
#include "tools/cli/terminal.h"

namespace beagle {

/// A line for the shell that runs the target on `input` as the campaign did.
[[nodiscard]] std::string replay_command(const TargetOptions& target, const std::filesystem::path& input);

/// What a campaign did, where its findings are, and how to replay one.
[[nodiscard]] std::string closing_summary(const CampaignOptions& options, const CampaignResult& result,
                                          const Terminal& terminal);

}  // namespace beagle
