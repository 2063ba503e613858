#include "schedulers/registry.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/text.h"
#include "schedulers/energy/aflfast.h"
#include "schedulers/energy/brief.h"
#include "schedulers/energy/ecofuzz.h"
#include "schedulers/mutation/darwin_by_work.h"
#include "schedulers/mutation/darwin_reference.h"
#include "schedulers/mutation/mopt.h"
#include "schedulers/mutation/random.h"
#include "schedulers/mutation/static.h"
#include "schedulers/plugin/plugin.h"
#include "schedulers/seed/afl.h"
#include "schedulers/seed/differential.h"
#include "schedulers/seed/ecofuzz.h"
#include "schedulers/seed/rare_distance.h"

namespace beagle {
namespace {

constexpr std::string_view kStaticPrefix = "static:";
constexpr std::string_view kStaticChoice = "static:FILE";
constexpr std::string_view kPluginChoice = "PATH.so";

[[noreturn]] void refuse(std::string problem, std::string cause, std::string remedy) {
  throw UserError{{.problem = std::move(problem), .cause = std::move(cause), .remedy = std::move(remedy)}};
}

std::size_t population_count(const char* option, std::optional<std::uint64_t> given, std::size_t fallback) {
  const std::uint64_t count = given.value_or(fallback);
  if (count < 1 || count > darwin::Population::kLimit) {
    refuse(format("%s %lu is out of range.", option, count),
           format("It must be from 1 to %zu.", darwin::Population::kLimit),
           format("Leave it out for the paper's %zu.", fallback));
  }
  return count;
}

darwin::Population population(const SchedulerOptions& options) {
  constexpr darwin::Population kPaper;
  return {.parents = population_count("--darwin-parents", options.darwin_parents, kPaper.parents),
          .children = population_count("--darwin-children", options.darwin_children, kPaper.children)};
}

DifferentialSettings differential_settings(const SchedulerOptions& options) {
  const std::string score = options.score.value_or("avg");
  const std::string selector = options.selector.value_or(options.lambda ? "lambda" : "norm");
  const double lambda = options.lambda.value_or(DifferentialSettings::kDefaultLambda);
  if (score != "avg" && score != "max") {
    refuse("There is no --score " + quote(score) + ".", "", "Choose one of: rare, avg, max.");
  }
  if (selector != "norm" && selector != "lambda") {
    refuse("There is no --selector " + quote(selector) + ".", "", "Choose one of: norm, lambda.");
  }
  if (selector == "norm" && options.lambda) {
    refuse("--lambda does not go with --selector norm.",
           "It sets the lambda selector's bound on length, and norm has no bound.",
           "Leave out one of the two.");
  }
  if (!std::isfinite(lambda) || lambda < 0) {
    refuse(format("--lambda %g is out of range.", lambda),
           "Below 0, no seed might be short enough to be selected.",
           "Give a number from 0 up; the paper tries 0.125 to 1.5.");
  }
  using Score = DifferentialSettings::Score;
  return {.score = score == "max" ? Score::kMaximum : Score::kAverage,
          .lambda = selector == "lambda" ? std::optional{lambda} : std::nullopt,
          .classic = options.classic};
}

template <typename Interface>
struct Entry {
  std::string_view name;
  std::string_view description;
  std::unique_ptr<Interface> (*make)(const SchedulerOptions& options);
};

using Mutation = std::unique_ptr<MutationScheduler>;
using Seed = std::unique_ptr<SeedScheduler>;

template <typename Interface, typename Type>
std::unique_ptr<Interface> plain(const SchedulerOptions& /*options*/) {
  return std::make_unique<Type>();
}

Mutation make_darwin(const SchedulerOptions& options) {
  if (options.classic)
    return std::make_unique<DarwinScheduler>("darwin", darwin::kBinaryEncoding, population(options));
  return std::make_unique<DarwinByWork>("darwin", darwin::kBinaryEncoding, population(options));
}

Mutation make_darwin_real(const SchedulerOptions& options) {
  if (options.classic)
    return std::make_unique<DarwinScheduler>("darwin-real", darwin::kRealEncoding, population(options));
  return std::make_unique<DarwinByWork>("darwin-real", darwin::kBoundedRealEncoding, population(options));
}

Mutation make_darwin_reference(const SchedulerOptions& options) {
  return std::make_unique<DarwinReferenceScheduler>(population(options));
}

Mutation make_static(const SchedulerOptions& options) {
  const std::string given = options.mutation.value_or("");
  if (given.size() <= kStaticPrefix.size()) {
    refuse("The static scheduler needs a file of weights.", "Every DARWIN campaign writes one.",
           "Name it, as in --mutation-scheduler static:out/best_distribution.");
  }
  return std::make_unique<StaticScheduler>(given.substr(kStaticPrefix.size()));
}

Seed make_differential(const SchedulerOptions& options) {
  const bool selects = options.selector || options.lambda;
  if (options.score.value_or(selects || options.classic ? "avg" : "rare") != "rare")
    return std::make_unique<DifferentialScheduler>(differential_settings(options));
  if (selects) {
    refuse("--selector and --lambda do not go with --score rare.", "That score weighs a seed's cost itself.",
           "Leave them out, or choose --score avg or max.");
  }
  return std::make_unique<RareDistanceScheduler>();
}

constexpr auto kMutationSchedulers = std::to_array<Entry<MutationScheduler>>({
    {"darwin", "evolves which operators are on", make_darwin},
    {"darwin-real", "evolves a weight for each operator", make_darwin_real},
    {"darwin-reference", "DARWIN as its authors released it", make_darwin_reference},
    {"uniform", "all operators alike, as in AFL", plain<MutationScheduler, UniformScheduler>},
    {"random", "random weights: a control that learns nothing", plain<MutationScheduler, RandomScheduler>},
    {"mopt", "MOPT's particle swarms, over its own operators", plain<MutationScheduler, MoptScheduler>},
    {kStaticChoice, "fixed weights, such as a campaign's best_distribution", make_static},
    {kPluginChoice, "a plug-in",
     [](const SchedulerOptions& options) { return load_mutation_plugin(options.mutation.value_or("")); }},
});

constexpr auto kSeedSchedulers = std::to_array<Entry<SeedScheduler>>({
    {"differential", "cheap seeds whose coverage is far from the others'", make_differential},
    {"afl", "in queue order, favoured seeds mostly", plain<SeedScheduler, AflSeedScheduler>},
    {"ecofuzz", "EcoFuzz's order and energy; havoc only", plain<SeedScheduler, EcoFuzzSeedScheduler>},
    {kPluginChoice, "a plug-in",
     [](const SchedulerOptions& options) { return load_seed_plugin(options.seed.value_or("")); }},
});

/// The name in the tables for what the user typed.
std::string_view choice_name(std::string_view given) {
  if (given == "static" || given.starts_with(kStaticPrefix)) return kStaticChoice;
  if (given.ends_with(".so") || given.find('/') != std::string_view::npos) return kPluginChoice;
  return given;
}

/// The first entry is the default.
const auto& look_up(const auto& entries, const char* option, const std::optional<std::string>& given) {
  if (!given) return entries.front();
  std::string names;
  for (const auto& entry : entries) {
    if (entry.name == choice_name(*given)) return entry;
    names.append(names.empty() ? "" : ", ").append(entry.name);
  }
  refuse("There is no " + std::string{option} + " " + quote(*given) + ".", "",
         "Choose one of: " + names + ".");
}

std::vector<SchedulerChoice> choices_of(const auto& entries) {
  std::vector<SchedulerChoice> choices;
  choices.reserve(entries.size());
  for (const auto& entry : entries) choices.push_back({entry.name, entry.description});
  return choices;
}

void check_combination(const SchedulerOptions& options, std::string_view mutation, std::string_view seed) {
  if ((options.darwin_parents || options.darwin_children) && !mutation.starts_with("darwin")) {
    refuse("--darwin-parents and --darwin-children do not go with --mutation-scheduler " +
               quote(options.mutation.value_or("")) + ".",
           "They size DARWIN's evolution strategy, which that scheduler does not use.",
           "Leave them out, or choose darwin, darwin-real or darwin-reference.");
  }
  if ((options.score || options.selector || options.lambda) && seed != "differential") {
    refuse("--score, --selector and --lambda do not go with --seed-scheduler " +
               quote(options.seed.value_or("")) + ".",
           "They are settings of differential scheduling.", "Leave them out, or choose differential.");
  }
  const bool all_stages = options.deterministic == Deterministic::kAll;
  if (seed == "ecofuzz" && options.power_schedule) {
    refuse("-p does not go with --seed-scheduler ecofuzz.", "EcoFuzz is a power schedule of its own.",
           "Leave out -p, or choose another seed scheduler.");
  }
  if (seed == "ecofuzz" && (all_stages || options.pacemaker_minutes)) {
    const std::string option = all_stages ? "-D" : "-L";
    refuse(option + " does not go with --seed-scheduler ecofuzz.",
           "EcoFuzz never runs the deterministic stages.",
           "Leave out " + option + ", or choose another seed scheduler.");
  }
  if (all_stages && options.pacemaker_minutes == 0.0) {
    refuse("-D does not go with -L 0.", "-D asks for all deterministic stages, and -L 0 for none.",
           "Leave out one of the two, or give -L some minutes.");
  }
}

std::optional<Pacemaker> make_pacemaker(std::optional<double> minutes) {
  if (!minutes) return std::nullopt;
  if (!std::isfinite(*minutes) || *minutes < 0) {
    refuse(format("-L %g is out of range.", *minutes),
           "It is the minutes without a find after which the deterministic stages end.",
           "Give a number from 0 up. MOPT itself is --mutation-scheduler mopt.");
  }
  return Pacemaker{Pacemaker::Minutes{*minutes}};
}

std::unique_ptr<EnergyScheduler> make_energy(const SchedulerOptions& options) {
  if (options.seed == "ecofuzz") return std::make_unique<EcoFuzzEnergy>();
  EnergySettings settings{.deterministic = options.deterministic.value_or(
                              options.classic ? Deterministic::kAll : Deterministic::kBounded),
                          .pacemaker = make_pacemaker(options.pacemaker_minutes),
                          .mopt = options.mutation == "mopt"};
  if (!options.power_schedule && options.classic) return std::make_unique<AflEnergy>(std::move(settings));
  if (!options.power_schedule) return std::make_unique<BriefEnergy>(std::move(settings));
  const std::span<const PowerSchedule> schedules = power_schedules();
  return std::make_unique<AflFastEnergy>(look_up(schedules, "power schedule (-p)", options.power_schedule),
                                         std::move(settings));
}

}  // namespace

Schedulers make_schedulers(const SchedulerOptions& options) {
  const auto& mutation = look_up(kMutationSchedulers, "--mutation-scheduler", options.mutation);
  const auto& seed = look_up(kSeedSchedulers, "--seed-scheduler", options.seed);
  check_combination(options, mutation.name, seed.name);
  return {.seed = seed.make(options), .energy = make_energy(options), .mutation = mutation.make(options)};
}

std::vector<SchedulerChoice> mutation_scheduler_choices() { return choices_of(kMutationSchedulers); }
std::vector<SchedulerChoice> seed_scheduler_choices() { return choices_of(kSeedSchedulers); }
std::vector<SchedulerChoice> power_schedule_choices() { return choices_of(power_schedules()); }

}  // namespace beagle
