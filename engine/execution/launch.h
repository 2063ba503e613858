#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/execution/executor.h"

namespace beagle {

/// Everything that goes into starting the target, except its descriptors.
struct Launch {
  std::filesystem::path program;
  std::vector<std::string> arguments;
  std::vector<std::string> environment;
  std::optional<std::uint64_t> memory_limit;

  /// The assignment to `name` in `environment`, or its end.
  [[nodiscard]] std::vector<std::string>::iterator find_variable(const std::string& name);
};

/// Whether one of `words` holds @@.
[[nodiscard]] bool has_placeholder(std::span<const std::string> words);

[[nodiscard]] bool reads_stdin(const TargetOptions& options);

[[nodiscard]] Launch make_launch(const TargetOptions& options, const std::filesystem::path& program,
                                 const std::filesystem::path& input);

}  // namespace beagle
