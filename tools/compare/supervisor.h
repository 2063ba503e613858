#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace beagle::compare {

struct TrialEnd {
  /// The exit code, or 128 plus the signal.
  int status = 0;
  /// The command was told to stop, so its status means nothing.
  bool stopped = false;
  double seconds = 0;
  double cpu_seconds = 0;
};

/// Runs `command` with its output in `log`, until it ends, `limit` passes or a stop is requested, and then
/// ends all that it left running. For a process that has no other children, since it adopts and kills them.
[[nodiscard]] TrialEnd supervise(const std::vector<std::string>& command, const std::filesystem::path& log,
                                 std::optional<std::chrono::seconds> limit);

/// Sleeps until a child has ended or a signal has come, but only for a moment.
void await_children();

}  // namespace beagle::compare
