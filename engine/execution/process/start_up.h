#pragma once

#include <functional>
#include <initializer_list>
#include <vector>

#include "base/error.h"
#include "base/unique_fd.h"
#include "engine/execution/executor.h"
#include "engine/execution/process/input_file.h"
#include "engine/execution/process/server_link.h"
#include "engine/execution/process/supervisor.h"
#include "engine/execution/process/target_file.h"

// The steps of starting a fork server that do not depend on whose protocol it speaks.
namespace beagle {

/// The target's stdin, stdout and stderr. Keep it until the supervisor has started.
class StandardStreams {
 public:
  /// `stderr_fd` may be -1, for what the options ask.
  StandardStreams(const TargetOptions& options, const InputFile& input, int stderr_fd);

  [[nodiscard]] std::vector<Handover> with(std::initializer_list<Handover> others) const;

 private:
  UniqueFd null_device_;
  std::vector<Handover> streams_;
};

/// The server's first word.
[[nodiscard]] Reply await_hello(ServerLink& server, const TargetOptions& options, const ExecutorHooks& hooks);

/// Containers often refuse to switch address randomisation off.
[[nodiscard]] bool can_fix_addresses();

/// Names what will keep the program from running as it would alone, or from giving coverage.
void warn_of_surroundings(const TargetOptions& options, const TargetFile& file, const ExecutorHooks& hooks);

/// The error for a program that gave `reply` in place of a first word. If it has ended, it is started once
/// more by `launch`, with the given stderr, to hear what it says.
[[nodiscard]] UserError failure_to_start(const TargetOptions& options, bool deferred, Reply reply,
                                         const Supervisor& supervisor,
                                         const std::function<Reply(int)>& launch);

[[nodiscard]] UserError server_keeps_dying(const TargetOptions& options);

}  // namespace beagle
