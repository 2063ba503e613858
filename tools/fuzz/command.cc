#include "tools/fuzz/command.h"

#include <unistd.h>

#include "base/text.h"
#include "engine/campaign.h"
#include "tools/cli/command.h"
#include "tools/cli/cores.h"
#include "tools/cli/terminal.h"
#include "tools/fuzz/afl_options.h"
#include "tools/fuzz/console.h"
#include "tools/fuzz/options.h"
#include "tools/fuzz/summary.h"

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

CampaignResult fuzz(const FuzzOptions& options) {
  Schedulers schedulers = make_schedulers(options.schedulers);
  Console console{options.status_screen, options.stop_rules};
  const std::optional<Core> core = bind_to_core(options, console);
  for (const std::string& notice : afl_notices(options)) console.notice(notice);
  return run_campaign(options.campaign, schedulers, console, make_executor);
}

int fuzz_command(std::span<const std::string> arguments) {
  const FuzzOptions options = parse_fuzz_options(arguments);
  if (options.reply) {
    show(STDOUT_FILENO, *options.reply);
    return 0;
  }
  catch_stop_signals();
  const CampaignResult result = fuzz(options);
  show(STDOUT_FILENO, closing_summary(options.campaign, result, Terminal::of(STDOUT_FILENO)));
  return 0;
}

}  // namespace
}  // namespace beagle

int beagle_fuzz_command(int argc, char** argv) {
  return beagle::run_command("afl-fuzz", argc, argv, beagle::fuzz_command);
}
