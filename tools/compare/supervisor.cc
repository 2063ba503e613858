#include "tools/compare/supervisor.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>

#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "tools/cli/command.h"

namespace beagle::compare {
namespace {

using Clock = std::chrono::steady_clock;

/// Time for a fuzzer to write its last statistics after SIGINT.
constexpr std::chrono::seconds kTimeToStop{10};

/// Collects the children that have ended, and says whether any are left.
bool reap(pid_t main, std::optional<int>& main_status) {
  for (;;) {
    int status = 0;
    const pid_t ended = ::waitpid(-1, &status, WNOHANG);
    if (ended <= 0) return ended == 0;
    if (ended == main) main_status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  }
}

double children_cpu_seconds() {
  rusage usage{};
  check(::getrusage(RUSAGE_CHILDREN, &usage), "measure a trial");
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

}  // namespace

void await_children() {
  constexpr timespec kMoment{.tv_sec = 0, .tv_nsec = 100'000'000};
  sigset_t child;
  sigset_t before;
  sigemptyset(&child);
  sigaddset(&child, SIGCHLD);
  check(::sigprocmask(SIG_BLOCK, &child, &before), "wait for a trial");
  siginfo_t ended{};
  if (::waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid == 0) {
    ::sigtimedwait(&child, nullptr, &kMoment);
  }
  check(::sigprocmask(SIG_SETMASK, &before, nullptr), "wait for a trial");
}

TrialEnd supervise(const std::vector<std::string>& command, const std::filesystem::path& log,
                   std::optional<std::chrono::seconds> limit) {
  check(::prctl(PR_SET_CHILD_SUBREAPER, 1), "adopt a trial's processes");
  const Clock::time_point started = Clock::now();
  const UniqueFd input = open_file("/dev/null", O_RDONLY);
  const UniqueFd output = open_file(log, O_WRONLY | O_CREAT | O_APPEND);
  const pid_t pid = start_process(command, {input.get(), output.get(), output.get()}, std::nullopt, SIGINT);
  std::optional<int> status;
  while (reap(pid, status) && !status && !stop_requested() && !(limit && Clock::now() - started >= *limit)) {
    await_children();
  }
  const Clock::time_point ended = Clock::now();
  const bool stopped = !status;
  if (stopped) {
    // The whole group: the command may be a shell, which would leave the fuzzer running.
    if (::kill(-pid, SIGINT) < 0) ::kill(pid, SIGINT);
    while (reap(pid, status) && Clock::now() - ended < kTimeToStop) await_children();
  }
  while (reap(pid, status)) {
    for (const pid_t child : own_children()) ::kill(child, SIGKILL);
    await_children();
  }
  return {.status = status.value_or(0),
          .stopped = stopped,
          .seconds = std::chrono::duration<double>{ended - started}.count(),
          .cpu_seconds = children_cpu_seconds()};
}

}  // namespace beagle::compare
