#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/execution/executor.h"
#include "engine/execution/process/input_file.h"

namespace beagle {

/// Everything that goes into starting the target, except its descriptors.
struct Launch {
  std::filesystem::path program;
  std::vector<std::string> arguments;
  std::vector<std::string> environment;
  std::optional<std::uint64_t> memory_limit;
  bool random_addresses = false;
  std::optional<Sandbox> sandbox{};

  /// The assignment to `name` in `environment`, or its end.
  [[nodiscard]] std::vector<std::string>::iterator find_variable(const std::string& name);
};

/// Whether one of `words` holds @@.
[[nodiscard]] bool has_placeholder(std::span<const std::string> words);

[[nodiscard]] bool reads_stdin(const TargetOptions& options);

/// For a run whose stderr is read: the variables with which a harness's driver would divert it are left out.
[[nodiscard]] Launch make_launch(const TargetOptions& options, const std::filesystem::path& program,
                                 const InputFile& input);

/// Whether the loader resolves symbols at the start, and so once for all runs, or each at its first use.
enum class Binding { kEarly, kLazy };

/// For fuzzing. The user's LD_BIND_NOW and LD_BIND_LAZY win over `binding`.
[[nodiscard]] Launch make_fuzzing_launch(const TargetOptions& options, const std::filesystem::path& program,
                                         const InputFile& input, Binding binding);

/// The value that the target gets for a variable from the user.
[[nodiscard]] std::optional<std::string> users_variable(const TargetOptions& options,
                                                        const std::string& name);

}  // namespace beagle
