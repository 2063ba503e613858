#pragma once

#include "engine/sync/team_folders.h"
#include "engine/triage/campaign_triage.h"

namespace beagle {

/// -j: runs a campaign in each worker's folder until all have stopped, and shows them to `observer` as one.
/// The workers exchange finds by themselves, so this process only listens, triages, and restarts those that
/// die. Throws a UserError if one cannot start or keeps dying.
CampaignResult run_team(const JobOptions& options, TeamFolders& folders, CampaignObserver& observer,
                        CampaignTriage& triage);

}  // namespace beagle
