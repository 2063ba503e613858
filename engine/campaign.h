#pragma once

#include <functional>
#include <memory>

#include "engine/observer.h"
#include "engine/options.h"
#include "engine/statistics.h"
#include "schedulers/registry.h"

namespace beagle {

enum class StopReason { kRequested, kTimeLimit, kRunLimit, kFirstCrash };

struct CampaignResult {
  StopReason reason = StopReason::kRequested;
  Statistics statistics;
};

/// Has the signature of make_executor(), which commands pass; tests pass a fake target.
using ExecutorFactory =
    std::function<std::unique_ptr<Executor>(const TargetOptions&, const SeenCoverage&, ExecutorHooks)>;

/// Fuzzes until a limit is reached or the observer asks for a stop, and leaves the output folder ready to
/// resume. `schedulers` are freshly made: the campaign initialises them, and restores their state when it
/// resumes. Throws a UserError if it cannot start or cannot save.
CampaignResult run_campaign(const CampaignOptions& options, Schedulers& schedulers,
                            CampaignObserver& observer, const ExecutorFactory& start_target);

/// Throws what run_campaign() would for the seeds, the dictionaries and the target, and writes nothing.
void check_campaign(const CampaignOptions& options, const ExecutorFactory& start_target);

/// For OutputFolder: waits as long as the options say. Both arguments must outlive it.
[[nodiscard]] std::function<bool()> wait_for_folder(const CampaignOptions& options,
                                                    CampaignObserver& observer);

}  // namespace beagle
