#include "tools/fuzz/instance.h"

#include <utility>

#include "base/text.h"
#include "engine/parallel/team_folders.h"
#include "tools/fuzz/slurm.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

/// NFS keeps the locks of a host that has failed until its lease ends, by default after 90 seconds.
constexpr auto kRequeuePatience = 180s;
/// Spares the file server, which hears from every task.
constexpr auto kClusterCheckpointInterval = 5s;

void become_task(FuzzOptions& options, const SlurmTask& task) {
  CampaignOptions& campaign = options.campaign;
  options.instance = task.name;
  campaign.sync.share = task.share;
  campaign.checkpoint_interval = kClusterCheckpointInterval;
  if (campaign.random_seed) campaign.random_seed = seed_for(task.name, *campaign.random_seed);
  options.notices.push_back("Slurm runs this command several times; this is instance " + quote(task.name) +
                            ".");

  std::optional<fs::path>& file = campaign.target.input_file;
  if (has_fixed_input_file(campaign.target)) {
    options.notices.emplace_back(
        "Warning: tasks that see the same -f file overwrite each other's inputs. Pass it to the target as "
        "@@, "
        "and each task gets its own.");
  } else if (file) {
    file->replace_filename(task.name + "." + file->filename().native());
  }
}

}  // namespace

void place_instance(FuzzOptions& options) {
  CampaignOptions& campaign = options.campaign;
  if (options.instance && options.instance != "default" && campaign.banner.empty())
    campaign.banner = *options.instance;
  if (options.secondary && !options.schedulers.deterministic)
    options.schedulers.deterministic = Deterministic::kNone;
  if (const std::optional<SlurmTask> task = slurm_task(); task && !options.instance)
    become_task(options, *task);
  if (slurm_requeued()) {
    campaign.lock_patience = kRequeuePatience;
    if (std::exchange(campaign.fresh, false))
      options.notices.emplace_back("Slurm has requeued this job, so it resumes in spite of --fresh.");
  }

  fs::path& output = campaign.output;
  if (options.instance) {
    output /= *options.instance;
    campaign.sync.with_peers = true;
  } else if (!options.workers && holds_team(output)) {
    if (campaign.fresh) return;
    options.workers = 1;
    options.notices.emplace_back("This campaign was run with -j, and goes on as with '-j 1'.");
  } else if (!options.workers) {
    output = lone_instance(output);
  }
}

}  // namespace beagle
