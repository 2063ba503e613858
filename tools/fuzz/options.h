#pragma once

#include <optional>
#include <span>
#include <string>

#include "engine/job.h"
#include "tools/cli/options.h"
#include "tools/fuzz/stop_rules.h"
#include "tools/triage/gate.h"

namespace beagle {

struct FuzzOptions : JobOptions {
  Gate gate;
  bool status_screen = true;
  StopRules stop_rules;
  /// Its name came from -S.
  bool secondary = false;
  bool chose_sanitizers = false;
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
