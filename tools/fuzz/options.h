#pragma once

#include <optional>
#include <span>
#include <string>

#include "engine/options.h"
#include "schedulers/registry.h"
#include "tools/cli/options.h"

namespace beagle {

struct FuzzOptions {
  CampaignOptions campaign;
  SchedulerOptions schedulers;
  bool status_screen = true;
  bool bind_to_core = true;
  /// Set by --help and --version, in place of all the rest.
  std::optional<std::string> reply;
};

/// afl-fuzz's options and variables, which write to `options`.
[[nodiscard]] CommandTable fuzz_table(FuzzOptions& options);

/// Reads the environment and `arguments`. Throws a UserError.
[[nodiscard]] FuzzOptions parse_fuzz_options(std::span<const std::string> arguments);

}  // namespace beagle
