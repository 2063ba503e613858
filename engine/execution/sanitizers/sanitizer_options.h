#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "engine/execution/executor.h"
#include "engine/execution/sanitizers/sanitized_build.h"

// The one place that decides the options of every sanitizer. docs/sanitizers.md has the table.
namespace beagle {

using Environment = std::map<std::string, std::string>;

/// The *SAN_OPTIONS that the user gave the target: ours, unless its own environment has them.
[[nodiscard]] Environment users_sanitizer_options(const TargetOptions& options);

// Each of these three gives the *SAN_OPTIONS to set, from the user's.

/// Any report ends the run at once with SIGABRT, unless the build recovers. Nobody reads it. For `log`, see
/// TargetOptions::sanitizer_log.
[[nodiscard]] Environment fuzzing_options(const SanitizedBuild& build, const Environment& users,
                                          const std::optional<std::filesystem::path>& log = {});

struct ReplayNeeds {
  /// The start of the name of each process's file of reports, or "stderr".
  std::string log_path;
  bool detect_leaks = false;
};

/// The same, but the report is whole and in the form that triage reads.
[[nodiscard]] Environment replay_options(const SanitizedBuild& build, const Environment& users,
                                         const ReplayNeeds& needs);

/// How a fault shows. A sanitizer reports the first five.
enum class Symptom {
  kReport,
  kReportAfterFailedAllocation,
  kHugeAllocation,
  kLeak,
  kUndefinedBehaviour,
  kSegv,
  kBus,
  kFpe,
  kAbort,
  kOther
};

/// As few as a person needs to see such a fault in a terminal, or with a `log_path` in a file.
[[nodiscard]] Environment showing_options(const SanitizedBuild& build, const Environment& users,
                                          Symptom symptom, const std::string& log_path = {});

/// Puts fuzzing_options() for `program` into `variables`, which hold the user's.
void set_sanitizer_options(Environment& variables, const TargetOptions& options,
                           const std::filesystem::path& program);

/// A line for each way in which the user's options are overridden, or cost findings or speed.
[[nodiscard]] std::vector<std::string> sanitizer_notices(const TargetOptions& options,
                                                         const std::filesystem::path& program);

}  // namespace beagle
