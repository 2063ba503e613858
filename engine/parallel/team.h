#pragma once

#include "engine/bugs/campaign_triage.h"
#include "engine/parallel/team_folders.h"

namespace beagle {

/// -j: runs a campaign in each worker's folder until all have stopped, and shows them to `observer` as one.
/// The workers exchange finds by themselves, so this process only listens, triages, and restarts those that
/// die. Throws a UserError if one cannot start or keeps dying.
CampaignResult run_team(const JobOptions& options, TeamFolders& folders, CampaignObserver& observer,
                        CampaignTriage& triage);

}  // namespace beagle
