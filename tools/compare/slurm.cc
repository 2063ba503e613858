#include "tools/compare/slurm.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "base/coprocess.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/text_file.h"
#include "tools/cli/layout.h"
#include "tools/compare/numbers.h"
#include "tools/compare/trial.h"

namespace beagle::compare::slurm {
namespace {

/// The user's settings for Slurm's commands hold, except those that would hide tasks or keep us waiting.
void adjust_environment() {
  unset_variables("SQUEUE_");
  check(::unsetenv("SBATCH_WAIT"), "change the environment");
  if (const char* clusters = std::getenv("SBATCH_CLUSTERS"))
    check(::setenv("SLURM_CLUSTERS", clusters, 1), "change the environment");
}

/// Gives what the command printed. `trouble` lacks its cause.
std::string ask(const std::vector<std::string>& command, Diagnosis trouble) {
  adjust_environment();
  const TemporaryDirectory folder;
  const UniqueFd input = open_file("/dev/null", O_RDONLY);
  const UniqueFd output = open_file(folder.path() / "out", O_WRONLY | O_CREAT);
  const UniqueFd errors = open_file(folder.path() / "err", O_WRONLY | O_CREAT);
  // Out of the reach of Ctrl-C, which would leave a submission in doubt.
  const pid_t pid = start_process(command, {input.get(), output.get(), errors.get()});
  int status = 0;
  check(retry_on_signal([&] { return ::waitpid(pid, &status, 0); }), "wait for " + command.front());
  if (status == 0) return std::string{as_text(read_file(folder.path() / "out"))};
  const std::string words = last_lines(folder.path() / "err");
  trouble.cause = command.front() + (words.empty() ? " failed without a word." : " said:" + words);
  throw UserError{trouble};
}

std::optional<std::size_t> setting(std::string_view configuration, std::string_view name) {
  return number_after(configuration, name, " =");
}

/// Takes the text before the next '|' from `line`.
std::string take_field(std::string_view& line) {
  const std::string_view field = line.substr(0, line.find('|'));
  line.remove_prefix(std::min(field.size() + 1, line.size()));
  return printable(field);
}

}  // namespace

bool Task::ended() const {
  constexpr std::string_view kEndings[] = {"BOOT_FAIL", "CANCELLED",     "COMPLETED", "DEADLINE", "FAILED",
                                           "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"};
  return std::ranges::count(kEndings, state) > 0;
}

void unset_variables(std::string_view prefix) {
  std::vector<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    if (variable.starts_with(prefix)) names.emplace_back(variable.substr(0, variable.find('=')));
  }
  for (const std::string& name : names) check(::unsetenv(name.c_str()), "change the environment");
}

bool is_installed() { return find_program("sbatch") && find_program("squeue") && find_program("scontrol"); }

void require_installed() {
  if (is_installed()) return;
  throw UserError{{.problem = "Cannot find Slurm's sbatch, squeue and scontrol.",
                   .cause = "--slurm needs all three on the PATH.",
                   .remedy = "Run this on the cluster's login node, perhaps after 'module load slurm', or "
                             "leave out --slurm to run the trials here."}};
}

std::vector<Task> tasks_of(const std::vector<std::string>& names) {
  if (names.empty()) return {};
  const std::string listing = ask({"squeue", "--noheader", "--all", "--array", "--states=all",
                                   "--name=" + join(names, ","), "--format=%j|%F|%K|%T|%r"},
                                  {.problem = "Cannot learn from Slurm which trials it has.",
                                   .cause = {},
                                   .remedy = "Run the same command when Slurm answers again."});
  std::vector<Task> tasks;
  for (const std::string& line : text_lines(as_bytes(listing))) {
    std::string_view rest = line;
    const std::string name = take_field(rest);
    const std::string id = take_field(rest);
    if (const std::optional<std::size_t> index = leading_number(take_field(rest))) {
      tasks.push_back({name, id, *index, take_field(rest), take_field(rest)});
    }
  }
  return tasks;
}

std::size_t largest_array_in(std::string_view configuration) {
  constexpr std::size_t kSlurmsDefault = 1001;
  const std::size_t size = std::min(setting(configuration, "MaxArraySize").value_or(kSlurmsDefault),
                                    setting(configuration, "max_array_tasks").value_or(SIZE_MAX));
  if (size > 0) return size;
  throw UserError{{.problem = "This cluster takes no job arrays.",
                   .cause = "Its MaxArraySize is 0.",
                   .remedy = "Submit afl-compare itself as one job with several cores, without --slurm."}};
}

std::size_t largest_array() {
  return largest_array_in(ask({"scontrol", "show", "config"},
                              {.problem = "Cannot reach Slurm.",
                               .cause = {},
                               .remedy = "Check that 'sinfo' works here, then run the same command."}));
}

std::string submit(const std::vector<std::string>& arguments) {
  std::vector<std::string> command{"sbatch", "--parsable"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  const std::vector<std::string> lines = text_lines(as_bytes(
      ask(command, {.problem = "Slurm refused the trials.",
                    .cause = {},
                    .remedy = "Set what the cluster asks for, such as SBATCH_PARTITION, SBATCH_ACCOUNT or "
                              "SBATCH_TIMELIMIT, and run the same command. What it took before is kept."})));
  // A site's wrapper may print more before it, and a cluster's name may follow.
  return lines.empty() ? "" : printable(lines.back().substr(0, lines.back().find(';')));
}

}  // namespace beagle::compare::slurm
