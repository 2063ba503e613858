#include "tools/compare/trial.h"

#include <cstdlib>
#include <deque>
#include <fstream>

#include "base/error.h"
#include "base/text.h"
#include "tools/cli/command.h"
#include "tools/cli/inputs.h"
#include "tools/cli/layout.h"
#include "tools/compare/replay.h"
#include "tools/compare/supervisor.h"

namespace beagle::compare {
namespace {

namespace fs = std::filesystem;

/// A fuzzer that knows the budget is only stopped if it overstays by more than its start could take.
std::optional<std::chrono::seconds> time_limit(const Plan& plan, TrialId trial) {
  constexpr std::chrono::seconds kOverstay{60};
  if (plan.budget.in_runs()) return std::nullopt;
  const std::chrono::seconds budget{plan.budget.amount};
  const std::optional<std::string>& command = plan.configurations[trial.configuration].command;
  return command && command->find("{seconds}") == std::string::npos ? budget : budget + kOverstay;
}

/// Without the terminal codes that AFL prints even to a file.
std::string plain(std::string line) {
  std::erase(line, '\x0f');
  for (std::size_t start = 0; (start = line.find('\x1b', start)) != std::string::npos;) {
    const std::size_t last = line.find_first_not_of("0123456789;?", start + 2);
    line.erase(start, last == std::string::npos ? last : last - start + 1);
  }
  return printable(line);
}

UserError failure(const Plan& plan, TrialId trial, int status) {
  const std::string last = last_lines(plan.log_of(trial));
  return UserError{{
      .problem = format("Trial %zu of ", trial.number) + quote(plan.name_of(trial)) +
                 format(" failed with exit status %d.", status),
      .cause = last.empty() ? "It printed nothing." : quote(plan.log_of(trial).string()) + " ends:" + last,
      .remedy = "Correct that and run afl-compare again; finished trials are kept.",
  }};
}

std::vector<Find> seeds_at_start(const Plan& plan) {
  std::vector<Find> seeds;
  for (const fs::path& file : input_files(plan.seeds)) seeds.push_back({file, {}});
  return seeds;
}

}  // namespace

std::string last_lines(const fs::path& file) {
  constexpr std::size_t kLinesShown = 6;
  constexpr std::size_t kLongestLine = 300;
  std::deque<std::string> last;
  std::ifstream log{file};
  for (std::string line; std::getline(log, line);) {
    if (std::string text = plain(line); !text.empty()) last.push_back(clip(text, kLongestLine));
    if (last.size() > kLinesShown) last.pop_front();
  }
  return last.empty() ? "" : "\n  | " + join(last, "\n  | ");
}

std::optional<TrialResult> run_trial(const Plan& plan, TrialId trial) {
  fs::remove_all(plan.folder_of(trial));
  fs::create_directories(plan.finds_of(trial));
  // The trial already has its core, and a fuzzer looking for a free one might find none and give up.
  for (const char* name : {"AFL_NO_AFFINITY", "AFL_NO_UI"}) check(::setenv(name, "1", 1), "start a trial");
  // A trial is judged by its coverage, and compilers would take its time.
  check(::setenv("AFL_SANITIZERS", "none", 0), "start a trial");

  // Finds may be dated by their files, and a file server has a clock of its own.
  const auto start =
      plan.on_slurm ? fs::last_write_time(plan.finds_of(trial)) : fs::file_time_type::clock::now();
  const TrialEnd ending = supervise(trial_command(plan, trial), plan.log_of(trial), time_limit(plan, trial));
  if (stop_requested()) return std::nullopt;
  const Haul found = harvest({plan.finds_of(trial), plan.log_of(trial), start, ending.seconds}, plan.budget);
  const bool failed = !ending.stopped && ending.status != 0;
  if (failed && !found.has_artifact) throw failure(plan, trial, ending.status);

  TrialResult result{.seconds = ending.seconds,
                     .cpu_seconds = ending.cpu_seconds,
                     .runs = found.runs,
                     .ended_early = failed,
                     .corpus = static_cast<std::uint32_t>(found.corpus.size())};
  Measurer replay{plan};
  // Some fuzzers keep no copy of the seeds.
  replay.add_coverage(seeds_at_start(plan), result);
  replay.add_coverage(found.corpus, result);
  replay.add_crashes(found.crashes, plan.finds_of(trial), result);
  if (stop_requested()) return std::nullopt;
  return result;
}

}  // namespace beagle::compare
