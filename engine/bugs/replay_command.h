#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "engine/bugs/fault.h"
#include "engine/execution/executor.h"

namespace beagle {

// All are safe to print.

/// A line for the shell that runs the target on `input` as a campaign does.
[[nodiscard]] std::string replay_command(const TargetOptions& fuzzed, const std::filesystem::path& input);
/// A line that shows `fault` in a shell with no variables set: it has the sanitizer options that this needs.
[[nodiscard]] std::string replay_command(const TargetOptions& target, const std::filesystem::path& input,
                                         const Fault& fault, bool fixed_addresses = false);
/// shell_word(), with what cannot be printed in the $'\xHH' form.
[[nodiscard]] std::string pasteable(std::string_view word);

}  // namespace beagle
