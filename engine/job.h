#pragma once

#include <optional>
#include <string>

#include "engine/bugs/bug_list.h"
#include "engine/campaign.h"
#include "engine/change/reach.h"

namespace beagle {

/// All that one afl-fuzz command is to do: a campaign, alone or by several workers, and the triage of what it
/// finds.
struct JobOptions {
  CampaignOptions campaign;
  SchedulerOptions schedulers;
  /// False only keeps what a later afl-triage needs.
  bool triage = true;
  bool detect_leaks = false;
  /// An exit status rests on the verdict, so hangs get as much time at the end as crashes.
  bool gated = false;
  bool bind_to_core = true;
  /// -b and -j.
  std::optional<std::size_t> core, workers;
  /// The name from -M, -S or Slurm.
  std::optional<std::string> instance;
};

struct JobResult {
  CampaignResult campaign;
  /// Nothing if there was no triage.
  std::optional<BugList> bugs{};
  std::size_t crashing_seeds = 0;
  /// Under --diff.
  std::optional<ChangeReach> change{};
  /// If the findings are not in the options' folder, a pattern for the folders that hold them.
  std::filesystem::path workers{};
  /// The campaign could not go on, and yet there are bugs to tell of, as when every seed crashes.
  std::optional<Diagnosis> failure{};
};

/// Throws a UserError for any other failure.
[[nodiscard]] JobResult run_job(const JobOptions& options, CampaignObserver& observer);

}  // namespace beagle
