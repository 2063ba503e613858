#pragma once

#include <optional>
#include <string>

#include "engine/parallel/options.h"

namespace beagle {

/// One of several copies of a command that Slurm has started.
struct SlurmTask {
  /// "task3", "array7" or "array7-task3". It holds no job id, so a later job resumes the same folders.
  std::string name;
  WorkShare share;
};

/// From Slurm's variables. Nothing outside Slurm, in a batch script and in a step of one task, unless the job
/// is part of an array.
[[nodiscard]] std::optional<SlurmTask> slurm_task();

/// Whether Slurm has run this job before.
[[nodiscard]] bool slurm_requeued();

/// The cores that Slurm granted this task, which it does not always enforce.
[[nodiscard]] std::optional<std::uint64_t> slurm_cores();

}  // namespace beagle
