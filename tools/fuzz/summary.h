#pragma once

#include <filesystem>
#include <string>

#include "engine/campaign.h"
#include "engine/triage/bug_list.h"
#include "tools/cli/terminal.h"

namespace beagle {

/// What is known at a campaign's end besides its statistics.
struct Aftermath {
  /// Null if there was no triage.
  const BugList* bugs = nullptr;
  std::string about_bugs{};
  std::size_t crashing_seeds = 0;
  /// If the findings are not in the options' folder, a pattern for the folders that hold them.
  std::filesystem::path workers{};
};

/// What a campaign did, where its findings are, and how to replay one.
[[nodiscard]] std::string closing_summary(const CampaignOptions& options, const CampaignResult& result,
                                          const Terminal& terminal, const Aftermath& aftermath = {});

/// Follows the list of bugs. `campaign` is the folder of -o, which may hold other instances too.
[[nodiscard]] std::string next_steps(const BugList& list, const std::filesystem::path& campaign);

}  // namespace beagle
