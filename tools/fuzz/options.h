#pragma once

#include <optional>
#include <span>
#include <string>

#include "engine/options.h"
#include "schedulers/registry.h"
#include "tools/cli/options.h"
#include "tools/fuzz/stop_rules.h"
#include "tools/triage/gate.h"

namespace beagle {

struct FuzzOptions {
  CampaignOptions campaign;
  SchedulerOptions schedulers;
  bool triage = true;
  bool detect_leaks = false;
  Gate gate;
  bool status_screen = true;
  bool bind_to_core = true;
  /// -b.
  std::optional<std::size_t> core;
  StopRules stop_rules;
  /// -j.
  std::optional<std::size_t> workers;
  /// The name from -M, -S or Slurm, and whether it was -S.
  std::optional<std::string> instance;
  bool secondary = false;
  /// Flags and variables that tune other fuzzers, and mean nothing here.
  std::vector<std::string> ignored;
  /// Other things to say at the start.
  std::vector<std::string> notices;
  /// Set by --help and --version, in place of all the rest.
  std::optional<std::string> reply;
};

/// afl-fuzz's options and variables, which write to `options`.
[[nodiscard]] CommandTable fuzz_table(FuzzOptions& options);

/// Reads the environment and `arguments`. Throws a UserError.
[[nodiscard]] FuzzOptions parse_fuzz_options(std::span<const std::string> arguments);

}  // namespace beagle
