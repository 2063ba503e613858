#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tools/cli/options.h"
#include "tools/compare/plan.h"

namespace beagle::compare {

struct CompareOptions {
  Plan plan;
  /// As typed; parse_compare_options() works them into the plan.
  std::vector<std::string> common;
  std::vector<OptionValue> tests;
  /// Set by --help and --version, in place of all the rest.
  std::optional<std::string> reply;
};

/// afl-compare's options and variables, which write to `options`.
[[nodiscard]] CommandTable compare_table(CompareOptions& options);

/// Also tries each --config on afl-fuzz's own parser, so that a slip shows now and not hours into the
/// trials. Throws a UserError.
[[nodiscard]] CompareOptions parse_compare_options(std::span<const std::string> arguments);

}  // namespace beagle::compare
