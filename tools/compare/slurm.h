#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

// Slurm, through its own commands. A missing or failing command is a UserError that holds its words.
namespace beagle::compare::slurm {

/// One task of a job array, as squeue shows it.
struct Task {
  std::string array_name;
  std::string array_id;
  std::size_t index = 0;
  /// Such as "RUNNING"; and why it waits, such as "Resources".
  std::string state;
  std::string reason;

  /// A state that we do not know has not ended: waiting does less harm than running a trial twice.
  [[nodiscard]] bool ended() const;
};

/// Removes the environment's variables whose names start with `prefix`.
void unset_variables(std::string_view prefix);

/// Whether its commands are on the PATH.
[[nodiscard]] bool is_installed();
void require_installed();

/// The tasks of the arrays with these names. Slurm forgets one some minutes after its end.
[[nodiscard]] std::vector<Task> tasks_of(const std::vector<std::string>& names);

/// How many tasks one array may have, counted from 0.
[[nodiscard]] std::size_t largest_array();
/// The same from the text of `scontrol show config`.
[[nodiscard]] std::size_t largest_array_in(std::string_view configuration);

/// Runs sbatch, and gives the job's id.
std::string submit(const std::vector<std::string>& arguments);

}  // namespace beagle::compare::slurm
