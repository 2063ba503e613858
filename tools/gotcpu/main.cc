// afl-gotcpu: whether a core has time to spare, measured by asking for some.

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <future>

#include "base/cores.h"
#include "base/text.h"
#include "tools/cli/command.h"
#include "tools/cli/options.h"
#include "tools/cli/terminal.h"

namespace beagle {
namespace {

// AFL's bounds on the ratio of time waited to time got.
constexpr double kFreeBelow = 1.1;
constexpr double kDoubtfulBelow = 2.5;

/// Spins on `core` for a second, in a thread of its own.
double slowdown_on(std::size_t core) {
  if (!Core{core, {}}.bind()) throw system_failure(format("bind to core %zu", core));
  const auto start = std::chrono::steady_clock::now();
  std::chrono::duration<double> elapsed{};
  while (elapsed.count() < 1) elapsed = std::chrono::steady_clock::now() - start;
  timespec used{};
  check(::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used), "read the processor's clock");
  return elapsed.count() / (static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9);
}

int gotcpu(std::span<const std::string> arguments) {
  const CommandTable table{
      .name = "afl-gotcpu",
      .synopsis = "",
      .summary =
          "Tells whether there is room for another campaign. It spins on each core for a second, and exits "
          "with 0 if "
          "one is free, 1 if the best is doubtful, and 2 if all are busy.",
      .groups = {},
      .example = "afl-gotcpu && afl-fuzz -i seeds -o out -- ./target @@",
  };
  const ParsedArguments parsed = parse_arguments(table, arguments);
  if (parsed.reply) {
    show(STDOUT_FILENO, *parsed.reply);
    return 0;
  }
  if (!parsed.operands.empty()) {
    throw UserError{{.problem = "afl-gotcpu takes no arguments.", .cause = "", .remedy = "Run it alone."}};
  }
  const std::vector<std::size_t> cores = allowed_cores();
  std::vector<std::future<double>> slowdowns(cores.size());
  for (std::size_t i = 0; i < cores.size(); ++i)
    slowdowns[i] = std::async(std::launch::async, slowdown_on, cores[i]);

  constexpr const char* kStates[] = {"free", "doubtful", "busy"};
  constexpr const char* kVerdicts[] = {"There is room for another campaign.",
                                       "Another campaign may slow the others.", "Every core is busy."};
  int best = 2;
  for (std::size_t i = 0; i < cores.size(); ++i) {
    const double slowdown = slowdowns[i].get();
    const int state = slowdown < kFreeBelow ? 0 : slowdown < kDoubtfulBelow ? 1 : 2;
    show(STDOUT_FILENO,
         format("Core %zu: %s (work takes %.0f%% of its time)\n", cores[i], kStates[state], 100 * slowdown));
    best = std::min(best, state);
  }
  show(STDOUT_FILENO, std::string{kVerdicts[best]} + "\n");
  return best;
}

}  // namespace
}  // namespace beagle

int main(int argc, char** argv) { return beagle::run_command("afl-gotcpu", argc, argv, beagle::gotcpu); }
