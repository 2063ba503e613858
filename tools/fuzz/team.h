#pragma once

#include "engine/campaign.h"
#include "tools/fuzz/team_folders.h"
#include "tools/fuzz/triaging_console.h"

namespace beagle {

/// -j: runs a campaign in each worker's folder until all have stopped, and shows them on `console` as one.
/// The workers exchange finds by themselves, so this process only listens, triages, and restarts those that
/// die. Throws a UserError if one cannot start or keeps dying.
CampaignResult run_team(const FuzzOptions& options, TeamFolders& folders, TriagingConsole& console);

}  // namespace beagle
