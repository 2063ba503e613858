#include "tools/compare/supervisor.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "base/error.h"
#include "base/files.h"
#include "tools/cli/command.h"

namespace beagle::compare {
namespace {

using Clock = std::chrono::steady_clock;

/// Time for a fuzzer to write its last statistics after SIGINT.
constexpr std::chrono::seconds kTimeToStop{10};

pid_t start(std::vector<std::string> command, const std::filesystem::path& log) {
  const UniqueFd input = open_file("/dev/null", O_RDONLY);
  const UniqueFd output = open_file(log, O_WRONLY | O_CREAT | O_APPEND);
  std::vector<char*> arguments(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) arguments[i] = command[i].data();
  const pid_t pid = check(::fork(), "start a trial");
  if (pid > 0) return pid;
  // In a session of its own it hears of Ctrl-C once, from us.
  if (::setsid() >= 0 && ::prctl(PR_SET_PDEATHSIG, SIGINT) == 0 && ::dup2(input.get(), STDIN_FILENO) >= 0 &&
      ::dup2(output.get(), STDOUT_FILENO) >= 0 && ::dup2(output.get(), STDERR_FILENO) >= 0) {
    ::execv(arguments[0], arguments.data());
  }
  std::perror(arguments[0]);
  ::_exit(127);
}

void kill_children() {
  std::error_code error;
  for (std::filesystem::directory_iterator entry{"/proc", error}, end; entry != end; entry.increment(error)) {
    const auto process = static_cast<pid_t>(std::strtol(entry->path().filename().c_str(), nullptr, 10));
    siginfo_t ignored;
    // Only a child of ours can be waited for, and until it has been, its id cannot pass to another process.
    if (process > 0 &&
        ::waitid(P_PID, static_cast<id_t>(process), &ignored, WEXITED | WNOHANG | WNOWAIT) == 0) {
      ::kill(process, SIGKILL);
    }
  }
}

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

Ending supervise(const std::vector<std::string>& command, const std::filesystem::path& log,
                 std::optional<std::chrono::seconds> limit) {
  check(::prctl(PR_SET_CHILD_SUBREAPER, 1), "adopt a trial's processes");
  const Clock::time_point started = Clock::now();
  const pid_t pid = start(command, log);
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
    kill_children();
    await_children();
  }
  return {.status = status.value_or(0),
          .stopped = stopped,
          .seconds = std::chrono::duration<double>{ended - started}.count(),
          .cpu_seconds = children_cpu_seconds()};
}

}  // namespace beagle::compare
