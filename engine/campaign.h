#pragma once

#include <functional>

#include "engine/evaluation/evaluator.h"
#include "engine/observer.h"
#include "engine/options.h"
#include "schedulers/registry.h"

namespace beagle {

struct CampaignResult {
  StopReason reason = StopReason::kRequested;
  Status status;
};

/// Fuzzes until a limit is reached or the observer asks for a stop, and leaves the output folder ready to
/// resume. `schedulers` are freshly made: the campaign initialises them, and restores their state when it
/// resumes. Throws a UserError if it cannot start or cannot save.
CampaignResult run_campaign(const CampaignOptions& options, Schedulers& schedulers,
                            CampaignObserver& observer, BugKeeper& bugs,
                            const ExecutorFactory& start_target = make_executor);

/// Throws what run_campaign() would for the seeds, the dictionaries and the target, and writes nothing.
void check_campaign(const CampaignOptions& options);

/// For OutputFolder: waits as long as the options say. Both arguments must outlive it.
[[nodiscard]] std::function<bool()> wait_for_folder(const CampaignOptions& options,
                                                    CampaignObserver& observer);

}  // namespace beagle
