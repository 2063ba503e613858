#pragma once

#include <string_view>
#include <vector>

#include "engine/evaluation/options.h"
#include "tools/cli/options.h"

// What every command that runs a target accepts.
namespace beagle {

[[nodiscard]] std::vector<Option> target_options(TargetOptions& target);
[[nodiscard]] std::vector<Option> target_variables(TargetOptions& target);
/// -Q and AFL_INST_LIBS, for a command that takes only those of the above.
[[nodiscard]] Option qemu_option(TargetOptions& target);
[[nodiscard]] Option libraries_variable(TargetOptions& target);

/// A flag of AFL's for something that Beagle lacks. `purpose` completes "In AFL it ...".
[[nodiscard]] Option unavailable(std::string_view name, std::string_view purpose, std::string_view remedy);
[[nodiscard]] std::vector<Option> mutator_variables(EvaluatorOptions& options);

}  // namespace beagle
