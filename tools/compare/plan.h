#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "engine/execution/executor.h"

namespace beagle::compare {

/// One of the things compared.
struct Configuration {
  std::string name;
  /// Options for our afl-fuzz, those of --common first.
  std::vector<std::string> options{};
  /// Or another fuzzer's shell command, with its {placeholders}.
  std::optional<std::string> command{};
};

enum class Metric { kEdges, kBugs, kCrashes, kSpeed };
/// Indexed by Metric.
inline constexpr std::string_view kMetricNames[] = {"edges", "bugs", "crashes", "speed"};

/// What each trial may spend.
struct Budget {
  enum class Unit { kSeconds, kRuns };
  Unit unit = Unit::kSeconds;
  std::uint64_t amount = 0;

  [[nodiscard]] bool in_runs() const { return unit == Unit::kRuns; }
  [[nodiscard]] std::string_view unit_name() const { return in_runs() ? "runs" : "seconds"; }
};

/// Two positions in Plan::configurations.
struct Pair {
  std::size_t a = 0;
  std::size_t b = 0;

  [[nodiscard]] bool same_as(Pair other) const {
    return (a == other.a && b == other.b) || (a == other.b && b == other.a);
  }
};

struct TrialId {
  std::size_t configuration = 0;
  /// Counts from 1.
  std::size_t number = 1;
};

/// What the user asked to compare.
struct Plan {
  /// The build that judges every corpus, and that our own configurations fuzz.
  TargetOptions target;
  std::chrono::milliseconds replay_timeout{1000};
  std::filesystem::path seeds;
  std::filesystem::path output;
  Budget budget;
  std::size_t trials = 10;
  std::uint64_t first_seed = 1;
  /// The first is the baseline.
  std::vector<Configuration> configurations;
  /// The comparisons that are tested, on `metric`. All others only describe.
  std::vector<Pair> declared;
  Metric metric = Metric::kEdges;
  /// Empty takes every free core.
  std::optional<std::size_t> jobs;
  bool bind_to_cores = true;
  bool on_slurm = false;

  [[nodiscard]] const std::string& name_of(TrialId trial) const {
    return configurations[trial.configuration].name;
  }
  [[nodiscard]] std::uint64_t seed_of(TrialId trial) const { return first_seed + trial.number - 1; }
  [[nodiscard]] std::filesystem::path folder_of(TrialId trial) const {
    return output / "trials" / name_of(trial) / std::to_string(trial.number);
  }
  /// Inside folder_of(): where the fuzzer saves its finds, and what it printed.
  [[nodiscard]] std::filesystem::path finds_of(TrialId trial) const { return folder_of(trial) / "out"; }
  [[nodiscard]] std::filesystem::path log_of(TrialId trial) const { return folder_of(trial) / "log"; }
};

/// Every configuration has its first trial before any has its second, and each round starts one further
/// along, so that neither a core nor a busy spell of the machine favours one configuration.
[[nodiscard]] std::vector<TrialId> trials_in_order(const Plan& plan);

/// What our afl-fuzz is given for a trial of a configuration that has no command of its own.
[[nodiscard]] std::vector<std::string> fuzz_arguments(const Plan& plan, TrialId trial);

/// The program that runs a trial, and its arguments.
[[nodiscard]] std::vector<std::string> trial_command(const Plan& plan, TrialId trial);

/// A configuration as the user would type it.
[[nodiscard]] std::string definition_of(const Configuration& configuration);

}  // namespace beagle::compare
