#include "tools/compare/plan.h"

#include <algorithm>
#include <utility>

#include "base/files.h"
#include "base/text.h"
#include "tools/cli/layout.h"

namespace beagle::compare {
namespace {

/// In one pass, so that a path which happens to hold a placeholder stays as it is.
std::string fill_in(std::string_view pattern, const Plan& plan, TrialId trial) {
  const std::pair<std::string, std::string> values[] = {
      {"{seeds}", std::filesystem::absolute(plan.seeds)},
      {"{out}", std::filesystem::absolute(plan.finds_of(trial))},
      {"{seed}", std::to_string(plan.seed_of(trial))},
      {"{" + std::string{plan.budget.unit_name()} + "}", std::to_string(plan.budget.amount)},
  };
  std::string line;
  while (!pattern.empty()) {
    const auto* value = std::find_if(std::begin(values), std::end(values),
                                     [&](const auto& entry) { return pattern.starts_with(entry.first); });
    const bool found = value != std::end(values);
    line += found ? shell_word(value->second) : std::string{pattern.front()};
    pattern.remove_prefix(found ? value->first.size() : 1);
  }
  return line;
}

}  // namespace

std::vector<TrialId> trials_in_order(const Plan& plan) {
  const std::size_t count = plan.configurations.size();
  std::vector<TrialId> trials;
  for (std::size_t number = 1; number <= plan.trials; ++number) {
    for (std::size_t i = 0; i < count; ++i) trials.push_back({(i + number - 1) % count, number});
  }
  return trials;
}

std::vector<std::string> fuzz_arguments(const Plan& plan, TrialId trial) {
  std::vector<std::string> words{"-i", plan.seeds, "-o", plan.finds_of(trial)};
  words.insert(words.end(), {"-s", std::to_string(plan.seed_of(trial))});
  words.insert(words.end(), {plan.budget.in_runs() ? "-E" : "-V", std::to_string(plan.budget.amount)});
  const std::vector<std::string>& options = plan.configurations[trial.configuration].options;
  words.insert(words.end(), options.begin(), options.end());
  if (plan.target.emulated && std::ranges::count(options, "-Q") == 0) words.emplace_back("-Q");
  words.emplace_back("--");
  words.insert(words.end(), plan.target.command.begin(), plan.target.command.end());
  return words;
}

std::vector<std::string> trial_command(const Plan& plan, TrialId trial) {
  if (const auto& command = plan.configurations[trial.configuration].command) {
    return {"/bin/sh", "-c", fill_in(*command, plan, trial)};
  }
  std::vector<std::string> words = fuzz_arguments(plan, trial);
  words.insert(words.begin(), {executable_directory() / "afl-fuzz", "--no-triage"});
  return words;
}

std::string definition_of(const Configuration& configuration) {
  if (configuration.command) return *configuration.command;
  return configuration.options.empty() ? "afl-fuzz" : "afl-fuzz " + shell_line(configuration.options);
}

}  // namespace beagle::compare
