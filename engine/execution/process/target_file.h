#pragma once

#include <filesystem>

#include "engine/execution/executor.h"
#include "engine/execution/sanitizers/sanitizers.h"

namespace beagle {

/// What a program's file says about how to run it.
struct TargetFile {
  enum class Runtime { kBeagle, kAfl, kUnknown };

  std::filesystem::path path;
  Runtime runtime = Runtime::kUnknown;
  /// It uses __AFL_LOOP, and __AFL_INIT. A libFuzzer harness does both.
  bool persistent = false;
  bool deferred = false;
  bool libfuzzer_harness = false;
  /// It was linked with libBeagleFuzzer.a.
  bool replaces_libfuzzer = false;
  Sanitizers sanitizers{};
  /// The exit code that counts as a crash, or -1.
  int crash_exit_code = -1;
};

/// Finds the program as a shell would. Throws a UserError if it cannot be run as `options` ask.
[[nodiscard]] TargetFile inspect_target(const TargetOptions& options);

/// None if the file cannot be read.
[[nodiscard]] Sanitizers sanitizers_of(const std::filesystem::path& program);

/// Puts another build in the place of a campaign's target. One that was made to be examined natively, by
/// afl-cc or with a sanitizer, does not inherit -Q.
void replace_command(TargetOptions& target, const std::vector<std::string>& command);

}  // namespace beagle
