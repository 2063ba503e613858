#include "tools/fuzz/slurm.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <cstring>

namespace beagle {
namespace {

std::optional<std::uint64_t> number(const char* variable) {
  const char* const text = std::getenv(variable);
  if (text == nullptr) return std::nullopt;
  const char* const end = text + std::strlen(text);
  std::uint32_t value = 0;
  const auto [stop, error] = std::from_chars(text, end, value);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return value;
}

std::uint64_t at_least_one(const char* variable) {
  return std::max<std::uint64_t>(number(variable).value_or(1), 1);
}

}  // namespace

std::optional<SlurmTask> slurm_task() {
  SlurmTask task;
  if (const std::optional<std::uint64_t> id = number("SLURM_ARRAY_TASK_ID")) {
    const std::uint64_t count = at_least_one("SLURM_ARRAY_TASK_COUNT");
    task = {"array" + std::to_string(*id), {*id / at_least_one("SLURM_ARRAY_TASK_STEP") % count, count}};
  }
  // SLURM_NTASKS would not do: a batch script has it too.
  const std::uint64_t tasks = at_least_one("SLURM_STEP_NUM_TASKS");
  if (const std::optional<std::uint64_t> rank = number("SLURM_PROCID"); rank && tasks > 1) {
    task.name += (task.name.empty() ? "task" : "-task") + std::to_string(*rank);
    task.share = task.share.part(*rank % tasks, tasks);
  }
  return task.name.empty() ? std::nullopt : std::optional{task};
}

bool slurm_requeued() { return number("SLURM_RESTART_COUNT").value_or(0) > 0; }

std::optional<std::uint64_t> slurm_cores() { return number("SLURM_CPUS_PER_TASK"); }

}  // namespace beagle
