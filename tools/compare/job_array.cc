#include "tools/compare/job_array.h"

#include <unistd.h>

#include <algorithm>
#include <cinttypes>
#include <cstdlib>
#include <random>
#include <thread>

#include "base/files.h"
#include "base/state.h"
#include "base/text.h"
#include "base/text_file.h"
#include "tools/cli/command.h"
#include "tools/cli/layout.h"
#include "tools/cli/terminal.h"
#include "tools/compare/options.h"
#include "tools/compare/slurm.h"
#include "tools/compare/store.h"
#include "tools/compare/trial.h"

namespace beagle::compare {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kArrayFormat = "beagle job array 1";

/// Holds no text of the user's. Unlike sbatch's options, these lines give way to the SBATCH_ variables.
std::string batch_script(const Budget& budget) {
  std::string script = "#!/bin/sh\n#SBATCH --requeue\n";
  if (!budget.in_runs()) {
    constexpr std::uint64_t kMinutesForReplay = 15;
    script += format("#SBATCH --time=%" PRIu64 "\n", budget.amount * 11 / 600 + kMinutesForReplay);
  }
  // It opens its own log, since Slurm would expand a '%' in the folder's name.
  return script + R"(exec "$1" )" + std::string{kTaskOption} +
         R"( "$2" >>"$2/$SLURM_ARRAY_TASK_ID.log" 2>&1)" + "\n";
}

TrialId trial_of_this_task(const JobArray& array, const Plan& plan) {
  const char* const task = std::getenv("SLURM_ARRAY_TASK_ID");
  const OptionValue index{"SLURM_ARRAY_TASK_ID", task != nullptr ? task : ""};
  const auto& [name, number] = array.trials.at(index.integer(0, array.trials.size() - 1));
  const auto found = std::ranges::find(plan.configurations, name, &Configuration::name);
  StateReader::require(found != plan.configurations.end());
  return {static_cast<std::size_t>(found - plan.configurations.begin()), number};
}

}  // namespace

JobArray JobArray::create(const Plan& plan, std::span<const std::string> arguments,
                          std::span<const TrialId> trials) {
  std::random_device random;
  JobArray array{fs::absolute(plan.output) / "slurm" / format("afl-compare-%08x%08x", random(), random()),
                 fs::current_path(),
                 {arguments.begin(), arguments.end()}};
  StateWriter out;
  out.put_text(kArrayFormat);
  out.put_text(array.directory.native());
  out.put<std::uint64_t>(arguments.size());
  for (const std::string& word : arguments) out.put_text(word);
  for (const TrialId trial : trials) {
    array.trials.emplace_back(plan.name_of(trial), trial.number);
    out.put_text(plan.name_of(trial));
    out.put<std::uint64_t>(trial.number);
  }
  fs::create_directories(array.folder);
  write_file_atomically(array.folder / "job.sh", as_bytes(batch_script(plan.budget)));
  write_file_atomically(array.folder / "tasks", out.bytes(), Durability::kSynced);
  return array;
}

JobArray JobArray::load(const fs::path& folder) {
  const Bytes bytes = read_file(folder / "tasks");
  try {
    StateReader in{bytes};
    StateReader::require(in.get_text() == kArrayFormat);
    JobArray array{folder, in.get_text()};
    for (auto words = in.get<std::uint64_t>(); words > 0; --words) array.arguments.push_back(in.get_text());
    do {
      const std::string name = in.get_text();
      array.trials.emplace_back(name, in.get<std::uint64_t>());
    } while (!in.at_end());
    return array;
  } catch (const UserError&) {
    throw UserError{{.problem = "Cannot read " + quote((folder / "tasks").native()) + ".",
                     .cause = "It is damaged, or a later version of Beagle wrote it.",
                     .remedy = "Cancel the job that has that folder's name, and delete the folder."}};
  }
}

std::vector<JobArray> JobArray::all_in(const fs::path& output) {
  std::vector<JobArray> arrays;
  if (!fs::is_directory(output / "slurm")) return arrays;
  for (const fs::path& folder : list_folder(output / "slurm")) {
    if (std::error_code error; fs::exists(folder / "tasks", error)) arrays.push_back(load(folder));
  }
  return arrays;
}

fs::path JobArray::log_of(std::size_t task) const { return folder / format("%zu.log", task); }

std::vector<std::string> JobArray::sbatch_arguments(const Plan& plan,
                                                    const std::vector<std::string>& earlier) const {
  std::vector<std::string> words{
      "--job-name=" + name(),
      format("--array=0-%zu", trials.size() - 1) + (plan.jobs ? format("%%%zu", *plan.jobs) : ""),
      "--ntasks=1", "--output=/dev/null", "--error=/dev/null"};
  if (plan.jobs && !earlier.empty()) words.push_back("--dependency=afterany:" + join(earlier, ":"));
  words.insert(words.end(), {folder / "job.sh", executable_directory() / "afl-compare", folder});
  return words;
}

bool run_task(const JobArray& array) {
  fs::current_path(array.directory);
  const Plan plan = parse_compare_options(array.arguments).plan;
  const TrialId trial = trial_of_this_task(array, plan);
  const ResultStore store{plan, ResultStore::Access::kOneTrial};
  if (store.load(trial)) return true;
  const char* const node = std::getenv("SLURMD_NODENAME");
  show(STDOUT_FILENO, format("Starting trial %zu of ", trial.number) + quote(plan.name_of(trial)) +
                          (node != nullptr ? " on " + printable(node) : "") + ".\n");
  // Under Slurm's variables afl-fuzz would take itself for one instance of a campaign.
  slurm::unset_variables("SLURM_");
  const std::optional<TrialResult> result = run_trial(plan, trial);
  // Slurm signals a job's processes one by one. If the fuzzer was first, its trial only looks complete.
  std::this_thread::sleep_for(std::chrono::milliseconds{500});
  if (!result || stop_requested()) return false;
  store.save(trial, *result);
  return true;
}

}  // namespace beagle::compare
