#pragma once

#include <sys/types.h>

#include <string>

#include "engine/execution/executor.h"
#include "engine/execution/process/input_file.h"
#include "engine/execution/process/server_link.h"

namespace beagle {

/// A run tells nothing if its fork server dies under it, so it is repeated.
inline constexpr int kAttemptsAtARun = 3;

/// Watches the first runs for signs that the program is not being fuzzed at all, and names each once.
class Checkup {
 public:
  /// All three must outlive it.
  Checkup(const TargetOptions& options, InputFile& input_file, const ExecutorHooks& hooks)
      : options_{options}, input_file_{input_file}, hooks_{hooks} {}

  /// Call once the input is in the file, unless the program takes it from memory. After the first run that
  /// tells, it costs nothing.
  void before_run(ByteView input);
  /// Call with what ServerLink::fork_child() gave. A child may kill the server before that has told of it,
  /// so no child is just a lost attempt. Throws once there have been many in a row.
  void after_fork(pid_t child);
  /// Whether after_run() would warn that the input has not been read.
  [[nodiscard]] bool ignored_input(Reply ending) const;
  /// After the last attempt.
  void after_run(Reply ending);

  /// Call while `process` still lives.
  void timed_out(pid_t process);

 private:
  [[nodiscard]] std::string likely_cause() const;

  const TargetOptions& options_;
  InputFile& input_file_;
  const ExecutorHooks& hooks_;
  bool reading_settled_ = false;
  bool server_was_killed_ = false;
  bool watching_ = false;
  int failed_forks_ = 0;
  /// Later timeouts are the doing of their inputs.
  int timeouts_to_examine_ = 3;
};

}  // namespace beagle
