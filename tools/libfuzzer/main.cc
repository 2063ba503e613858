// The engine that each harness holds a copy of.

#include "base/text.h"
#include "tools/cli/command.h"
#include "tools/libfuzzer/actions.h"

namespace beagle::libfuzzer {
namespace {

int carry_out(std::span<const std::string> arguments) {
  const Request request{arguments};
  const wire::libfuzzer::Flags& flags = request.flags;
  catch_stop_signals();
  catch_skip_signal();
  if (flags.minimize_crash != 0) return minimise_crash(request);
  if (flags.cleanse_crash != 0) return cleanse_crash(request);
  request.require_folders();
  if (flags.merge != 0) return merge(request);
  if (flags.fork <= 0 && flags.ignore_crashes != 0)
    say("WARNING: ignoring -ignore_crashes, which needs -fork");
  if (flags.jobs <= 0 && flags.workers != 0) say("WARNING: ignoring -workers, which needs -jobs");
  if (flags.jobs > 0) return run_jobs(request);
  return flags.fork > 0 ? fuzz_in_processes(request) : fuzz(request);
}

}  // namespace
}  // namespace beagle::libfuzzer

int main(int argc, char** argv) {
  return beagle::run_command("Beagle", argc, argv, beagle::libfuzzer::carry_out);
}
