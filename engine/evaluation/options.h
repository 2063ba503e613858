#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "engine/execution/executor.h"
#include "engine/mutation/custom_mutators.h"

namespace beagle {

/// How inputs reach a target, for a campaign and for the tools alike.
struct EvaluatorOptions {
  TargetOptions target;
  /// -t, with or without '+': seeds that exceed it are skipped either way. Empty derives it from the seeds.
  std::optional<std::chrono::milliseconds> timeout{};
  /// AFL_HANG_TMOUT: a timeout is a hang only if it also exceeds this.
  std::chrono::milliseconds hang_timeout{1000};
  /// -g and -G: a mutant is padded with zeroes or cut to fit.
  std::uint32_t min_length = 1;
  std::uint32_t max_length = wire::kMaxInputSize;
  /// Mutants hold only printable ASCII and white space.
  bool only_ascii = false;
  /// As libFuzzer counts: loading, confirming and importing do not use up the limit on runs.
  bool limits_only_mutants = false;
  /// As libFuzzer waits: seeds get all of `hang_timeout`, and no limit on time or runs cuts short the run
  /// that would tell a hang.
  bool awaits_hangs = false;
  /// As libFuzzer trusts its one process: a find is confirmed there, and not in a fresh one.
  bool confirms_in_place = false;
  /// -C: seeds must crash, and only inputs that crash join the queue.
  bool crash_exploration = false;
  MutatorLibraries libraries{};
};

}  // namespace beagle
