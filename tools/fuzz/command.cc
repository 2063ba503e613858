#include "tools/fuzz/command.h"

#include <unistd.h>

#include "engine/parallel/sources.h"
#include "tools/cli/command.h"
#include "tools/cli/terminal.h"
#include "tools/fuzz/afl_options.h"
#include "tools/fuzz/console.h"
#include "tools/fuzz/options.h"
#include "tools/fuzz/summary.h"

namespace beagle {
namespace {

JobResult fuzz(const FuzzOptions& options) {
  Console console{options.status_screen, options.stop_rules};
  for (const std::string& notice : afl_notices(options)) console.notice(notice);
  return run_job(options, console);
}

int fuzz_command(std::span<const std::string> arguments) {
  FuzzOptions options = parse_fuzz_options(arguments);
  if (options.reply) {
    show(STDOUT_FILENO, *options.reply);
    return 0;
  }
  catch_stop_signals();
  const JobResult result = fuzz(options);
  const Terminal terminal = Terminal::of(STDOUT_FILENO);
  const std::optional<BugList>& bugs = result.bugs;
  options.gate.change = result.change;
  std::string text = bugs ? options.gate.summary(*bugs, terminal) : options.gate.change_text();
  if (!result.failure) {
    if (bugs)
      text += next_steps(*bugs, result.campaign.status,
                         options.instance ? shared_folder_of(bugs->folder) : bugs->folder);
    text = closing_summary(options.campaign, result, terminal, text);
  }
  show(STDOUT_FILENO, text);
  const int status = bugs ? options.gate.close(*bugs) : 0;
  if (result.failure && status == 0) throw UserError{*result.failure};
  if (result.failure) show(STDERR_FILENO, std::string{UserError{*result.failure}.what()} + "\n");
  return status;
}

}  // namespace
}  // namespace beagle

int beagle_fuzz_command(int argc, char** argv) {
  return beagle::run_command("afl-fuzz", argc, argv, beagle::fuzz_command);
}
