#include "engine/job.h"

#include "base/cores.h"
#include "base/signals.h"
#include "engine/parallel/team.h"
#include "engine/server_check.h"
#include "engine/storage/test_files.h"

namespace beagle {
namespace {

/// Fuzzer and target take turns, and a hand-over within one core is cheaper than waking another.
std::optional<Core> bind_to_core(const JobOptions& options, CampaignObserver& observer) {
  if (options.core) {
    if (!Core{*options.core, {}}.bind())
      observer.warning(format("Cannot bind to core %zu; going on unbound.", *options.core));
    return std::nullopt;
  }
  if (!options.bind_to_core || allowed_cores().size() < 2) return std::nullopt;
  std::vector<Core> cores = claim_free_cores(1);
  if (!cores.empty() && cores.front().bind()) return std::move(cores.front());
  observer.notice("No core is free to bind to, so this campaign shares the cores and may be slower.");
  return std::nullopt;
}

CampaignResult run_alone(const JobOptions& options, Schedulers& schedulers, TeamFolders& folders,
                         CampaignObserver& observer, BugKeeper& bugs) {
  const std::optional<Core> core = bind_to_core(options, observer);
  CampaignOptions campaign = options.campaign;
  if (campaign.fresh && !options.instance && holds_team(campaign.output)) {
    folders.move_aside(observer);
    campaign.fresh = false;
  }
  return run_campaign(campaign, schedulers, observer, bugs);
}

JobOptions confined_as_before(JobOptions options, CampaignObserver& observer) {
  CampaignOptions& campaign = options.campaign;
  for (const std::filesystem::path& path :
       {campaign.fresh ? "" : campaign.output, campaign.seeds.value_or("")}) {
    if (!recall_sandbox(path, campaign.target)) continue;
    observer.notice(
        format("Running with %s, as the inputs in %s were. Copies of them in another folder run without it.",
               campaign.target.network        ? "--network"
               : campaign.target.fuzz_options ? "--fuzz-options"
                                              : "--sandbox",
               quote(path.native()).c_str()));
  }
  if (campaign.target.network) campaign.target.network = find_socket_to_fuzz(campaign.target, observer);
  return options;
}

std::optional<ChangeReach> reach_of_change(const CampaignOptions& campaign, CampaignObserver& observer) {
  ChangeReach::forget(campaign.output);
  if (!campaign.diff) return std::nullopt;
  try {
    ChangeReach reach = ChangeReach::measure(*campaign.diff, campaign.target, campaign.output);
    reach.save(campaign.output);
    return reach;
  } catch (const UserError& error) {
    observer.warning("Cannot tell which changed lines were reached: " + one_line(error.diagnosis()));
    return std::nullopt;
  }
}

}  // namespace

JobResult run_job(const JobOptions& given, CampaignObserver& observer) {
  const JobOptions options = confined_as_before(given, observer);
  Schedulers schedulers = make_schedulers(options.schedulers);
  TeamFolders folders{options};
  CampaignTriage triage{options, observer};
  JobResult result;
  try {
    result.campaign = options.workers ? run_team(options, folders, observer, triage)
                                      : run_alone(options, schedulers, folders, observer, triage);
  } catch (const UserError& error) {
    if (triage.crashing_seeds() == 0 || !options.triage) throw;
    result.failure = error.diagnosis();
  }
  if (!result.failure) result.change = reach_of_change(options.campaign, observer);
  result.bugs = triage.finish(result.campaign.status, stop_requested);
  result.crashing_seeds = triage.crashing_seeds();
  if (options.workers) result.workers = folders.pattern();
  return result;
}

}  // namespace beagle
