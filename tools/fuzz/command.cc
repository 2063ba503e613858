#include "tools/fuzz/command.h"

#include <unistd.h>

#include "base/text.h"
#include "engine/campaign.h"
#include "engine/sync/sources.h"
#include "tools/cli/command.h"
#include "tools/cli/cores.h"
#include "tools/cli/terminal.h"
#include "tools/fuzz/afl_options.h"
#include "tools/fuzz/options.h"
#include "tools/fuzz/summary.h"
#include "tools/fuzz/team.h"
#include "tools/fuzz/triaging_console.h"

namespace beagle {
namespace {

/// Fuzzer and target take turns, and a hand-over within one core is cheaper than waking another.
std::optional<Core> bind_to_core(const FuzzOptions& options, CampaignObserver& observer) {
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

CampaignResult fuzz_alone(const FuzzOptions& options, Schedulers& schedulers, TeamFolders& folders,
                          CampaignObserver& observer) {
  const std::optional<Core> core = bind_to_core(options, observer);
  CampaignOptions campaign = options.campaign;
  if (campaign.fresh && !options.instance && holds_team(campaign.output)) {
    folders.move_aside(observer);
    campaign.fresh = false;
  }
  return run_campaign(campaign, schedulers, observer, make_executor);
}

/// Leaves the campaign's bugs in `bugs` even if it ends in an error, as when every seed crashes.
CampaignResult fuzz(const FuzzOptions& options, std::optional<BugList>& bugs, std::size_t& crashing_seeds) {
  Schedulers schedulers = make_schedulers(options.schedulers);
  TriagingConsole console{options};
  TeamFolders folders{options};
  for (const std::string& notice : afl_notices(options)) console.notice(notice);
  try {
    CampaignResult result = options.workers ? run_team(options, folders, console)
                                            : fuzz_alone(options, schedulers, folders, console);
    bugs = console.finish();
    crashing_seeds = console.crashing_seeds();
    return result;
  } catch (const UserError&) {
    if (console.crashing_seeds() > 0) bugs = console.finish();
    throw;
  }
}

int fuzz_command(std::span<const std::string> arguments) {
  const FuzzOptions options = parse_fuzz_options(arguments);
  if (options.reply) {
    show(STDOUT_FILENO, *options.reply);
    return 0;
  }
  catch_stop_signals();
  const Terminal terminal = Terminal::of(STDOUT_FILENO);
  std::optional<BugList> bugs;
  try {
    Aftermath aftermath;
    const CampaignResult result = fuzz(options, bugs, aftermath.crashing_seeds);
    if (bugs) {
      aftermath.bugs = &*bugs;
      aftermath.about_bugs =
          options.gate.summary(*bugs, terminal) +
          next_steps(*bugs, options.instance ? shared_folder_of(bugs->folder) : bugs->folder);
    }
    if (options.workers) aftermath.workers = TeamFolders{options}.pattern();
    show(STDOUT_FILENO, closing_summary(options.campaign, result, terminal, aftermath));
  } catch (const UserError& error) {
    if (!bugs) throw;
    show(STDOUT_FILENO, options.gate.summary(*bugs, terminal));
    const int status = options.gate.close(*bugs);
    if (status == 0) throw;
    show(STDERR_FILENO, std::string{error.what()} + "\n");
    return status;
  }
  return bugs ? options.gate.close(*bugs) : 0;
}

}  // namespace
}  // namespace beagle

int beagle_fuzz_command(int argc, char** argv) {
  return beagle::run_command("afl-fuzz", argc, argv, beagle::fuzz_command);
}
