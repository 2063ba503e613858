#include "tools/fuzz/options.h"

#include <sstream>

#include "base/cores.h"
#include "base/process.h"
#include "base/text.h"
#include "base/version.h"
#include "engine/parallel/team_folders.h"
#include "tools/cli/layout.h"
#include "tools/cli/target_options.h"
#include "tools/fuzz/afl_options.h"
#include "tools/fuzz/instance.h"
#include "tools/fuzz/slurm.h"

namespace beagle {
namespace {

using Value = const OptionValue&;

constexpr std::size_t kLastCore = 1023;
constexpr std::size_t kMostWorkers = 1024;

// In DARWIN's release -s and -p take no value.
bool is_number(std::string_view word) {
  return word.find_first_of("0123456789") == (word.starts_with('-') ? 1U : 0U);
}
bool is_name(std::string_view word) {
  return !word.starts_with('-') && word.find('/') == std::string_view::npos;
}

std::string described(std::string_view purpose, const std::vector<SchedulerChoice>& choices) {
  std::string text{purpose};
  text += " (the first is the default)";
  for (const SchedulerChoice& choice : choices) {
    text.append("\n- ").append(choice.name).append(": ").append(choice.description);
  }
  return text;
}

std::vector<Option> folder_options(CampaignOptions& campaign) {
  return {
      {.name = "-i",
       .value = "SEEDS",
       .help = "a folder of sample inputs, or one file; '-' only resumes",
       .apply =
           [&](Value v) {
             if (v.text() != "-") campaign.seeds = v.text();
           },
       .required = true},
      {.name = "-o",
       .value = "OUT",
       .help = "the folder for the results; a campaign in it is resumed",
       .apply = [&](Value v) { campaign.output = v.text(); },
       .required = true},
      {"--fresh", "", "move the campaign in OUT aside and start anew", [&](Value) { campaign.fresh = true; }},
      {.name = "-x",
       .value = "DICTIONARY",
       .help = "tokens to insert: a file, FILE@LEVEL or a folder; may be repeated",
       .apply = [&](Value v) { campaign.dictionaries.push_back(v.text()); },
       .repeatable = true},
  };
}

std::vector<Option> running_options(FuzzOptions& options) {
  CampaignOptions& campaign = options.campaign;
  return joined(
      {{"-t", "MS[+]", "the timeout of one run (default: derived from the seeds); slower seeds are skipped",
        [&](Value v) { campaign.timeout = v.timeout(); }},
       {"-b", "CORE", "bind to this core, and further workers to the next ones (default: a free one)",
        [&](Value v) { options.core = v.integer(0, kLastCore); }}},
      joined(target_options(campaign.target),
             {{"--option-list", "FILE", "options to add, and after '!' to leave out; implies --fuzz-options",
               [&](Value v) {
                 campaign.option_list = read_option_list(v.text());
                 campaign.target.sandbox = campaign.target.fuzz_options = true;
               }}}));
}

std::vector<Option> campaign_options(FuzzOptions& options) {
  CampaignOptions& campaign = options.campaign;
  const auto set_deterministic = [&](Deterministic amount) {
    if (options.schedulers.deterministic.value_or(amount) != amount) {
      throw UserError{{.problem = "-d and -D contradict each other.",
                       .cause = "-d skips the deterministic stages, and -D runs all of them.",
                       .remedy = "Keep one, or neither to give them a small share of the runs."}};
    }
    options.schedulers.deterministic = amount;
  };
  const auto set_seed = [&](Value v) {
    if (v.text().empty()) return options.ignored.push_back(std::string{"-s"});
    campaign.random_seed = v.integer();
  };
  return {
      {"-V", "SECONDS",
       "stop after this long; what a gate, --sarif or a named sanitizer needs is done afterwards",
       [&](Value v) { campaign.max_time = v.seconds(); }},
      {"-E", "RUNS", "stop after about this many runs, of all workers together",
       [&](Value v) { campaign.max_runs = v.integer(); }},
      {.name = "-s",
       .value = "SEED",
       .help = "the random seed; with -E it repeats a campaign exactly",
       .apply = set_seed,
       .is_value = is_number},
      {"--diff", "FILE", "aim at the lines that this unified diff changes; '-' is standard input",
       [&](Value v) { campaign.diff = read_diff(v.text()); }},
      {"-d", "", "skip the deterministic stages", [=](Value) { set_deterministic(Deterministic::kNone); }},
      {.name = "-z",
       .help = "AFL++'s -d",
       .apply = [=](Value) { set_deterministic(Deterministic::kNone); },
       .hidden = true},
      {"-D", "", "run all the deterministic stages (default: a small share of the runs)",
       [=](Value) { set_deterministic(Deterministic::kAll); }},
      {"--classic", "", "AFL 2.54b's operators, stages and constants, and the schedulers as published",
       [&](Value) { options.schedulers.classic = campaign.classic = true; }},
      {"-T", "TEXT", "the name on the screen and in fuzzer_stats (default: the target's)",
       [&](Value v) { campaign.banner = v.text(); }},
  };
}

std::size_t worker_count(Value value) {
  if (value.text() == "auto") {
    const std::size_t cores = std::min(
        {allowed_cores().size(), core_quota().value_or(kMostWorkers), slurm_cores().value_or(kMostWorkers)});
    return std::max<std::size_t>(cores, 1);
  }
  if (!is_number(value.text())) throw value.invalid("a number of workers, or 'auto'", "Try '-j auto'.");
  return value.integer(1, kMostWorkers);
}

std::vector<Option> parallel_options(FuzzOptions& options) {
  return joined({{"-j", "N", "run N workers, in OUT/worker1 and so on, or with 'auto' one for each core",
                  [&](Value v) { options.workers = worker_count(v); }}},
                sync_options(options));
}

void choose_sanitizers(FuzzOptions& options, Value value) {
  CheckingOptions& checking = options.campaign.checking;
  options.chose_sanitizers = true;
  checking.automatic = false;
  checking.named = {};
  if (value.text() == "none") return;
  const auto refusal = [&] {
    return value.invalid("auto, none, or some of address, undefined, memory, leak and thread",
                         "Put commas between them, as in 'address,undefined'.");
  };
  std::istringstream words{value.text()};
  for (std::string word; std::getline(words, word, ',');) {
    const std::optional<Sanitizers> named = word == "auto" ? Sanitizers{} : Sanitizers::parse(word);
    if (!named) throw refusal();
    checking.automatic |= word == "auto";
    checking.named.add(*named);
  }
  if (checking.wanted().empty()) throw refusal();
}

/// Needs the instance's folder, and comes before the campaign is bound to a core.
void settle_checking(FuzzOptions& options) {
  CampaignOptions& campaign = options.campaign;
  CheckingOptions& checking = campaign.checking;
  const TargetOptions& target = campaign.target;
  if (!options.chose_sanitizers) {
    checking.automatic = checking.own_builds.empty() && target.instrumented && !target.emulated &&
                         !campaign.classic && !campaign.crash_exploration;
  }
  if (options.detect_leaks && (!checking.wanted().empty() || !checking.own_builds.empty()))
    checking.named.add(Sanitizer::kLeak);
  const std::size_t cores = worker_count(OptionValue{"-j", "auto"});
  campaign.workshop = {.folder = campaign.output / kBuildsFolder,
                       .cores = allowed_cores(),
                       .jobs = std::max<std::size_t>((cores - 1) / options.workers.value_or(1), 1)};
}

std::vector<Option> bug_options(FuzzOptions& options) {
  std::vector<Option> list{
      {"--sanitizers", "LIST",
       "the checking builds to make: auto (default), none, or some of address, undefined, memory, leak and "
       "thread, whose bugs then all fail the gate",
       [&](Value v) { choose_sanitizers(options, v); }},
      {.name = "-w",
       .value = "PROGRAM",
       .help = "a checking build of your own, in place of auto; may be repeated",
       .apply =
           [&](Value v) {
             options.campaign.checking.own_builds.push_back(require_program(v.text()).lexically_normal());
           },
       .repeatable = true}};
  list = joined(list, options.gate.options());
  list.push_back({"--detect-leaks", "", "check the whole queue for leaks, and let them fail the gate",
                  [&](Value) { options.detect_leaks = true; }});
  list.push_back({"--no-triage", "", "only save the crashes; afl-triage can group them later",
                  [&](Value) { options.triage = false; }});
  return list;
}

std::vector<Option> scheduler_options(FuzzOptions& options) {
  SchedulerOptions& schedulers = options.schedulers;
  const auto set_power = [&](Value v) {
    const std::string& name = v.text();
    if (name.empty()) return options.ignored.push_back(std::string{"-p"});
    if (name == "seek" || name == "rare" || name == "mmopt") return options.ignored.push_back("-p " + name);
    schedulers.power_schedule = name;
  };
  const auto set_pacemaker = [&](Value v) {
    if (v.text() == "-1") return options.ignored.push_back(std::string{"-L -1"});
    schedulers.pacemaker_minutes = v.real();
  };
  return {
      {"--mutation-scheduler", "NAME", described("what picks the mutations", mutation_scheduler_choices()),
       [&](Value v) { schedulers.mutation = v.text(); }},
      {"--seed-scheduler", "NAME", described("what picks the next seed", seed_scheduler_choices()),
       [&](Value v) { schedulers.seed = v.text(); }},
      {"--score", "NAME",
       "a seed's distance from the others under 'differential': rare (default), avg or max",
       [&](Value v) { schedulers.score = v.text(); }},
      {"--selector", "NAME", "how avg and max turn scores into choices: norm (default) or lambda",
       [&](Value v) { schedulers.selector = v.text(); }},
      {"--lambda", "X", "the lambda selector's parameter (default: 0.125); implies --selector lambda",
       [&](Value v) { schedulers.lambda = v.real(); }},
      {.name = "-p",
       .value = "NAME",
       .help = described("the power schedule", power_schedule_choices()),
       .apply = set_power,
       .is_value = is_name},
      {"-L", "MINUTES", "the pacemaker: end the deterministic stages after this long without a find",
       set_pacemaker},
      {"--darwin-parents", "MU", "for experiments: parents in the evolution strategy (default: 5)",
       [&](Value v) { schedulers.darwin_parents = v.integer(); }},
      {"--darwin-children", "LAMBDA", "for experiments: children of each parent (default: 4)",
       [&](Value v) { schedulers.darwin_children = v.integer(); }},
  };
}

std::vector<Option> variables(FuzzOptions& options) {
  CampaignOptions& campaign = options.campaign;
  return {
      {"AFL_NO_UI", "", "log lines in place of the status screen, as off a terminal",
       [&](Value) { options.status_screen = false; }},
      {"AFL_NO_AFFINITY", "", "do not bind to a free core", [&](Value) { options.bind_to_core = false; }},
      {"AFL_SANITIZERS", "LIST", "the default of --sanitizers",
       [&](Value v) { choose_sanitizers(options, v); }},
      {"AFL_BENCH_UNTIL_CRASH", "", "stop at the first crash",
       [&](Value) { campaign.stop_at_first_crash = true; }},
      {"AFL_DISABLE_TRIM", "", "do not shorten queue entries", [&](Value) { campaign.trim = false; }},
      {"AFL_HANG_TMOUT", "MS", "a timeout is a hang only if it also exceeds this (default: 1000)",
       [&](Value v) { campaign.hang_timeout = v.timeout(); }},
      {"AFL_CUSTOM_MUTATOR_ONLY", "", "use no mutator but the custom ones",
       [&](Value) { campaign.custom_mutators_only = true; }},
  };
}

}  // namespace

CommandTable fuzz_table(FuzzOptions& options) {
  return {
      .name = "afl-fuzz",
      .synopsis = "-i SEEDS -o OUT [OPTION]... -- TARGET [ARGUMENT]...",
      .summary =
          "Fuzzes a program built with afl-cc, or with -Q any program. @@ in an argument stands for the "
          "input file; without it, "
          "input goes to standard input. Crashes are saved in OUT/crashes, and grouped in OUT/bugs. Ctrl-C "
          "stops, and the same "
          "command resumes.",
      .groups = {{"Inputs and results", folder_options(options.campaign)},
                 {"Running the target", running_options(options)},
                 {"The campaign", campaign_options(options)},
                 {"Several cores and fuzzers", parallel_options(options)},
                 {"Bugs", bug_options(options)},
                 {"Schedulers", scheduler_options(options)},
                 {"From AFL", afl_options(options)}},
      .variables = joined(
          joined(joined(variables(options), mutator_variables(options.campaign)), afl_variables(options)),
          target_variables(options.campaign.target)),
      .example = "afl-fuzz -i seeds -o out -- ./target @@",
  };
}

FuzzOptions parse_fuzz_options(std::span<const std::string> arguments) {
  FuzzOptions options;
  const CommandTable table = fuzz_table(options);
  ParsedArguments parsed = parse_arguments(table, arguments);
  options.reply = parsed.reply;
  if (options.reply) return options;

  std::ranges::move(unread_variables(table), std::back_inserter(options.ignored));
  CampaignOptions& campaign = options.campaign;
  if (parsed.operands.empty()) throw no_target_error(table);
  if (campaign.fresh && !campaign.seeds) {
    throw UserError{{.problem = "--fresh and '-i -' contradict each other.",
                     .cause = "'-i -' resumes the campaign that --fresh would move aside.",
                     .remedy = "Give -i a folder of seeds, or leave out --fresh."}};
  }
  if (!options.triage && (options.gate.can_fail() || options.gate.sarif || options.detect_leaks)) {
    throw UserError{
        {.problem = "--no-triage contradicts --fail-on-crash, --fail-on-new, --sarif and --detect-leaks.",
         .cause = "They need the list of bugs that triage makes.",
         .remedy = "Leave out --no-triage, or give those options to afl-triage afterwards."}};
  }
  campaign.target.command = std::move(parsed.operands);
  check_afl_options(campaign);
  if (options.workers > 1U && has_fixed_input_file(campaign.target)) {
    throw UserError{{.problem = "-j does not go with a target that opens the fixed file of -f.",
                     .cause = "The workers would overwrite each other's inputs.",
                     .remedy =
                         "Put @@ where the command names the file, and each worker gets its own. Or start "
                         "instances with -M and -S, each with another -f."}};
  }
  place_instance(options);
  settle_checking(options);
  options.gated = options.gate.can_fail();
  campaign.is_punctual = campaign.max_time && !options.gated && !options.gate.sarif &&
                         !options.detect_leaks && campaign.checking.named.empty();
  if (campaign.banner.empty()) campaign.banner = std::filesystem::path{campaign.target.command[0]}.filename();
  campaign.version = kVersion;
  campaign.command_line = "afl-fuzz " + shell_line({arguments.begin(), arguments.end()});
  return options;
}

}  // namespace beagle
