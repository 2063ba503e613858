#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tools/compare/plan.h"

namespace beagle::compare {

/// The batch script calls "afl-compare --slurm-task FOLDER".
inline constexpr std::string_view kTaskOption = "--slurm-task";

/// One submission to Slurm, kept in OUT/slurm/NAME. The folder is complete before sbatch runs and the job has
/// its name, so the job is found again whenever afl-compare was killed.
struct JobArray {
  /// A configuration's name and a trial's number. The next command may list configurations in another order.
  using Trial = std::pair<std::string, std::size_t>;

  /// `arguments` are those that `plan` was made from.
  [[nodiscard]] static JobArray create(const Plan& plan, std::span<const std::string> arguments,
                                       std::span<const TrialId> trials);
  [[nodiscard]] static JobArray load(const std::filesystem::path& folder);
  [[nodiscard]] static std::vector<JobArray> all_in(const std::filesystem::path& output);

  [[nodiscard]] std::string name() const { return folder.filename(); }
  [[nodiscard]] std::filesystem::path log_of(std::size_t task) const;
  /// What sbatch is given. With -j, the array waits for the jobs `earlier`, so that the limit holds for all.
  [[nodiscard]] std::vector<std::string> sbatch_arguments(const Plan& plan,
                                                          const std::vector<std::string>& earlier) const;

  std::filesystem::path folder;
  /// Where afl-compare was started, and with what.
  std::filesystem::path directory{};
  std::vector<std::string> arguments{};
  /// By task.
  std::vector<Trial> trials{};
};

/// On a node: runs the trial of the task that Slurm's variables name, unless it has a result. Says whether it
/// has one now.
[[nodiscard]] bool run_task(const JobArray& array);

}  // namespace beagle::compare
