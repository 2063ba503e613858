#include "tools/compare/options.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/text.h"
#include "tools/cli/layout.h"
#include "tools/cli/target_options.h"
#include "tools/fuzz/options.h"

namespace beagle::compare {
namespace {

using Value = const OptionValue&;

constexpr std::size_t kMostTrials = 1000;
constexpr std::size_t kMostJobs = 1024;
constexpr std::size_t kLongestName = 40;

std::vector<std::string> words_of(Value value, std::string_view text) {
  if (auto words = split_shell_line(text)) return *std::move(words);
  throw value.invalid("words as a shell would read them", "Close the quotation, or escape the quote mark.");
}

/// Names become folders and CSV fields, and so are kept to what is safe in both.
bool is_name(std::string_view name) {
  const auto alphanumeric = [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; };
  const auto allowed = [&](char c) {
    return alphanumeric(c) || c == '_' || c == '+' || c == '-' || c == '.';
  };
  return !name.empty() && name.size() <= kLongestName && alphanumeric(name.front()) &&
         std::all_of(name.begin(), name.end(), allowed);
}

std::vector<std::string_view> names_in(const Plan& plan) {
  std::vector<std::string_view> names(plan.configurations.size());
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = plan.configurations[i].name;
  return names;
}

/// Adds the configuration that NAME=TEXT names, and gives TEXT.
std::string add_configuration(Plan& plan, Value value) {
  const std::size_t equals = value.text().find('=');
  const std::string name = value.text().substr(0, equals);
  if (!is_name(name)) {
    throw value.invalid(format("a name of up to %zu letters, digits and _+-. before the '='", kLongestName),
                        "Start it with a name, as in 'mine=...'.");
  }
  const std::vector<std::string_view> names = names_in(plan);
  if (std::find(names.begin(), names.end(), name) != names.end()) {
    throw UserError{{.problem = "Two configurations are named " + quote(name) + ".",
                     .cause = "Results are stored and reported by name.",
                     .remedy = "Rename one."}};
  }
  plan.configurations.push_back({.name = name});
  return equals == std::string::npos ? "" : value.text().substr(equals + 1);
}

std::vector<Option> trial_options(Plan& plan) {
  const auto set_budget = [&](Budget budget) {
    if (std::exchange(plan.budget, budget).amount == 0) return;
    throw UserError{{.problem = "-V and -E contradict each other.",
                     .cause = "Trials are equal either in time or in runs.",
                     .remedy = "Keep -V to compare fuzzers, or -E to compare decisions apart from speed."}};
  };
  return {
      {.name = "-i",
       .value = "SEEDS",
       .help = "a folder of sample inputs, or one file",
       .apply = [&](Value v) { plan.seeds = v.text(); },
       .required = true},
      {.name = "-o",
       .value = "OUT",
       .help = "the folder for trials and reports; finished trials in it are kept",
       .apply = [&](Value v) { plan.output = v.text(); },
       .required = true},
      {"-V", "SECONDS", "each trial's budget in time",
       [=](Value v) {
         set_budget({Budget::Unit::kSeconds, static_cast<std::uint64_t>(v.seconds().count())});
       }},
      {"-E", "RUNS", "or its budget in runs",
       [=](Value v) {
         set_budget({Budget::Unit::kRuns, v.integer(1)});
       }},
      {"-n", "TRIALS", "trials of each configuration (default: 10)",
       [&](Value v) { plan.trials = v.integer(1, kMostTrials); }},
      {"-j", "JOBS", "trials at a time (default: one on each free core, or all that Slurm allows)",
       [&](Value v) { plan.jobs = v.integer(1, kMostJobs); }},
      {"--slurm", "",
       "submit the trials to Slurm as a job array, and wait for them. SBATCH_PARTITION, SBATCH_ACCOUNT and "
       "sbatch's other variables apply",
       [&](Value) { plan.on_slurm = true; }},
      {"-s", "SEED", "the first trial's random seed; later ones count up (default: 1)",
       [&](Value v) { plan.first_seed = v.integer(); }},
  };
}

std::vector<Option> configuration_options(CompareOptions& options) {
  Plan& plan = options.plan;
  const auto add_own = [&](Value v) {
    const std::string text = add_configuration(plan, v);
    plan.configurations.back().options = words_of(v, text);
  };
  const auto add_other = [&](Value v) {
    const std::string text = add_configuration(plan, v);
    plan.configurations.back().command = text;
  };
  return {
      {.name = "--config",
       .value = "NAME=OPTIONS",
       .help = "afl-fuzz on TARGET with these options; may be repeated",
       .apply = add_own,
       .repeatable = true},
      {"--common", "OPTIONS", "afl-fuzz options for every --config",
       [&](Value v) { options.common = words_of(v, v.text()); }},
      {.name = "--command",
       .value = "NAME=COMMAND",
       .help = "any fuzzer, as a shell command; may be repeated. {seeds}, {out}, {seed}, and {seconds} or "
               "{runs}, are filled in",
       .apply = add_other,
       .repeatable = true},
  };
}

std::vector<Option> judging_options(CompareOptions& options) {
  Plan& plan = options.plan;
  const auto choose_metric = [&](Value v) {
    plan.metric = static_cast<Metric>(v.choice({std::begin(kMetricNames), std::end(kMetricNames)}));
  };
  return {
      {.name = "--test",
       .value = "NAME:NAME",
       .help =
           "declare a comparison to test; may be repeated (default: each configuration against the first)",
       .apply = [&](Value v) { options.tests.push_back(v); },
       .repeatable = true},
      {"--metric", "NAME", "what is tested: edges (default), bugs, crashes or speed", choose_metric},
      {"-t", "MS", "the timeout when an input is replayed (default: 1000)",
       [&](Value v) { plan.replay_timeout = v.timeout(); }},
      {"-m", "SIZE", "the memory limit when an input is replayed (default: none)",
       [&](Value v) { plan.target.memory_limit = v.memory_size(); }},
      qemu_option(plan.target),
  };
}

Pair pair_named(const Plan& plan, Value test) {
  const std::size_t colon = test.text().find(':');
  if (colon == std::string::npos) {
    throw test.invalid("two configurations' names", "Join them with a colon, as in 'darwin:uniform'.");
  }
  const auto position = [&](const std::string& name) {
    return OptionValue{"--test", name}.choice(names_in(plan));
  };
  const Pair pair{position(test.text().substr(0, colon)), position(test.text().substr(colon + 1))};
  const auto repeats = [&](Pair earlier) { return earlier.same_as(pair); };
  if (pair.a == pair.b || std::any_of(plan.declared.begin(), plan.declared.end(), repeats)) {
    throw test.invalid("two different configurations, and each pair once", "Remove this one.");
  }
  return pair;
}

void check_command(const Plan& plan, const std::string& command) {
  const auto has = [&](std::string_view word) { return command.find(word) != std::string::npos; };
  if (!has("{out}")) {
    throw UserError{{.problem = "The command has no {out}.",
                     .cause = "Each trial needs a folder of its own, where its finds are looked for.",
                     .remedy = "Put {out} where the fuzzer takes its output or corpus folder."}};
  }
  if (plan.budget.in_runs() ? !has("{runs}") || has("{seconds}") : has("{runs}")) {
    throw UserError{{.problem = "The command does not fit the budget.",
                     .cause = "With -E it must stop itself after {runs}; with -V only {seconds} is known.",
                     .remedy = "Change the placeholder, or the budget."}};
  }
}

/// What it finds is replayed as confined as it ran.
void check_own_options(Plan& plan, std::size_t index) {
  for (const std::string& word : plan.configurations[index].options) {
    if (word != "-i" && word != "-o" && word != "-s" && word != "-V" && word != "-E") continue;
    throw UserError{{.problem = word + " cannot differ between configurations.",
                     .cause = "afl-compare sets the seeds, folder, random seed and budget of each trial.",
                     .remedy = "Give it to afl-compare itself."}};
  }
  const FuzzOptions fuzz = parse_fuzz_options(fuzz_arguments(plan, {index, 1}));
  if (fuzz.reply || fuzz.campaign.target.command != plan.target.command || fuzz.campaign.target.input_file) {
    throw UserError{
        {.problem = "It holds more than options for a trial.",
         .cause = "Trials run side by side on the same target, so a target, -f and --help are out.",
         .remedy = "Keep to options such as '--seed-scheduler afl', or use --command."}};
  }
  static_cast<void>(make_schedulers(fuzz.schedulers));
  const TargetOptions& own = fuzz.campaign.target;
  plan.target.sandbox |= own.sandbox;
  plan.target.fuzz_options |= own.fuzz_options;
  if (own.network) plan.target.network = own.network;
}

void check_configuration(Plan& plan, std::size_t index) {
  const Configuration& configuration = plan.configurations[index];
  try {
    configuration.command ? check_command(plan, *configuration.command) : check_own_options(plan, index);
  } catch (const UserError& error) {
    Diagnosis diagnosis = error.diagnosis();
    diagnosis.problem = "In configuration " + quote(configuration.name) + ": " + diagnosis.problem;
    throw UserError{diagnosis};
  }
}

void complete(CompareOptions& options, const CommandTable& table) {
  Plan& plan = options.plan;
  if (plan.target.command.empty()) throw no_target_error(table);
  if (plan.budget.amount == 0) {
    throw UserError{{.problem = "No budget is given.",
                     .cause = "Every trial gets the same time, or the same number of runs.",
                     .remedy = "Add -V SECONDS or -E RUNS."}};
  }
  if (plan.configurations.empty()) {
    throw UserError{{.problem = "There is nothing to compare.",
                     .cause = "Neither --config nor --command is given.",
                     .remedy = "For example: " + std::string{table.example}}};
  }
  for (std::size_t i = 0; i < plan.configurations.size(); ++i) {
    std::vector<std::string>& own = plan.configurations[i].options;
    own.insert(own.begin(), options.common.begin(), options.common.end());
    check_configuration(plan, i);
    if (i > 0 && options.tests.empty()) plan.declared.push_back({i, 0});
  }
  for (Value test : options.tests) plan.declared.push_back(pair_named(plan, test));
}

}  // namespace

CommandTable compare_table(CompareOptions& options) {
  return {
      .name = "afl-compare",
      .synopsis = "-i SEEDS -o OUT -V SECONDS|-E RUNS [OPTION]... -- TARGET...",
      .summary =
          "Runs repeated trials of several configurations or fuzzers, replays what they find through TARGET "
          "(built with afl-cc), and says whether they differ by more than chance. Ctrl-C stops, and the same "
          "command continues.",
      .groups = {{"The trials", trial_options(options.plan)},
                 {"What to compare (the first is the baseline)", configuration_options(options)},
                 {"Judging", judging_options(options)}},
      .variables = {libraries_variable(options.plan.target),
                    {"AFL_NO_AFFINITY", "", "do not bind each trial to a core",
                     [&](Value) { options.plan.bind_to_cores = false; }}},
      .example =
          "afl-compare -i seeds -o study -V 60 --config 'afl=--seed-scheduler afl' \\\n"
          "    --config default -- ./target @@",
  };
}

CompareOptions parse_compare_options(std::span<const std::string> arguments) {
  CompareOptions options;
  const CommandTable table = compare_table(options);
  ParsedArguments parsed = parse_arguments(table, arguments);
  options.reply = parsed.reply;
  options.plan.target.command = std::move(parsed.operands);
  if (!options.reply) complete(options, table);
  return options;
}

}  // namespace beagle::compare
