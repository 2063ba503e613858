// Apart from the constructor and destructor, this code runs in forked children, which have nobody to throw
// to: they exit on failure, and the fuzzer notices that the fork server is gone.

#include "engine/execution/process/supervisor.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <string>

#include "base/close_between.h"
#include "base/error.h"
#include "base/process.h"
#include "base/wire/protocol.h"

namespace beagle {
namespace {

constexpr int kLifelineFd = 200;

template <typename Result>
Result or_exit(Result result) {
  if (result < 0) ::_exit(1);
  return result;
}

/// Leaves exactly these descriptors open.
void arrange(std::vector<Handover> descriptors) {
  // Out of the way first, since one of ours may have the number that another is to get.
  for (Handover& handover : descriptors)
    handover.ours = or_exit(::fcntl(handover.ours, F_DUPFD, kLifelineFd + 1));
  std::sort(descriptors.begin(), descriptors.end(),
            [](const Handover& left, const Handover& right) { return left.theirs < right.theirs; });
  int next = 0;
  for (const Handover& handover : descriptors) {
    or_exit(::dup2(handover.ours, handover.theirs));
    close_between(next, handover.theirs - 1);
    next = handover.theirs + 1;
  }
  close_between(next, INT32_MAX);
}

void lower_limit(decltype(RLIMIT_AS) resource, rlim_t value) {
  rlimit limit{};
  or_exit(::getrlimit(resource, &limit));
  limit.rlim_cur = std::min(value, limit.rlim_max);
  or_exit(::setrlimit(resource, &limit));
}

[[noreturn]] void execute(const Launch& launch) {
  const std::vector<char*> arguments = null_terminated(launch.arguments);
  const std::vector<char*> environment = null_terminated(launch.environment);
  or_exit(::setsid());
  for (int signal = 1; signal < NSIG; ++signal)
    std::signal(signal, SIG_DFL);  // Fails for SIGKILL and its like.
  sigset_t none;
  ::sigemptyset(&none);
  or_exit(::sigprocmask(SIG_SETMASK, &none, nullptr));
  // Equal addresses make campaigns repeatable. Containers often refuse: see warn_of_surroundings().
  if (!launch.random_addresses)
    ::personality(static_cast<unsigned long>(::personality(0xffffffff)) | ADDR_NO_RANDOMIZE);
  // The kernel takes a limit of 1 to mean no core even when cores are piped to a handler.
  lower_limit(RLIMIT_CORE, 1);
  if (launch.memory_limit) lower_limit(RLIMIT_AS, *launch.memory_limit);
  if (launch.sandbox && !launch.sandbox->enter(launch.program.c_str(), arguments.data())) {
    std::perror("Cannot enter the sandbox");
    ::_exit(127);
  }
  ::execve(launch.program.c_str(), arguments.data(), environment.data());
  std::perror("execve");
  ::_exit(127);
}

[[noreturn]] void spawn_on_request(const Launch& launch, wire::ServerFds fds) {
  const auto send = [fds](std::uint32_t word) { or_exit(::write(fds.status, &word, sizeof word)); };
  for (std::uint32_t word = 0; ::read(fds.control, &word, sizeof word) == sizeof word;) {
    if (word == wire::kStart) continue;
    const pid_t child = or_exit(::fork());
    if (child == 0) execute(launch);
    send(static_cast<std::uint32_t>(child));
    int ending = 0;
    or_exit(::waitpid(child, &ending, 0));
    ::kill(-child, SIGKILL);  // Usually there is nobody left in the group.
    send(static_cast<std::uint32_t>(ending));
  }
  ::_exit(0);
}

[[noreturn]] void be_stand_in(const Launch& launch, bool with_loopers) {
  const auto [control, status] = wire::kFreshServer;
  if (with_loopers) {
    if (or_exit(::fork()) == 0) {
      close_between(control, status);
      spawn_on_request(launch, wire::kLooperServer);
    }
    close_between(wire::kLooperServer.control, wire::kLooperServer.status);
  }
  or_exit(::fcntl(control, F_SETFD, FD_CLOEXEC));
  or_exit(::fcntl(status, F_SETFD, FD_CLOEXEC));
  or_exit(::write(status, &wire::kHello, sizeof wire::kHello));
  spawn_on_request(launch, wire::kFreshServer);
}

/// Returns when the fuzzer says so or has gone, or the server has ended.
void await_release() {
  sigset_t ended;
  ::sigemptyset(&ended);
  ::sigaddset(&ended, SIGCHLD);
  const UniqueFd signals{or_exit(::signalfd(-1, &ended, 0))};
  std::array<pollfd, 2> events{{{kLifelineFd, POLLIN, 0}, {signals.get(), POLLIN, 0}}};
  ::poll(events.data(), events.size(), -1);  // Any failure only releases them early.
}

/// Gives false once the fuzzer has gone.
bool await_next_sweep() {
  constexpr int kSweepIntervalMs = 250;
  pollfd lifeline{kLifelineFd, POLLIN, 0};
  char release = 0;
  return ::poll(&lifeline, 1, kSweepIntervalMs) <= 0 || ::read(kLifelineFd, &release, 1) == 1;
}

/// The children of those that it ends become ours in turn, so it goes on until none is left.
void end_children_except(pid_t spared) {
  for (;;) {
    std::vector<pid_t> children = own_children();
    std::erase(children, spared);
    if (children.empty()) return;
    for (const pid_t child : children) ::kill(child, SIGKILL);
    for (const pid_t child : children) ::waitpid(child, nullptr, 0);
  }
}

[[noreturn]] void supervise(const Launch& launch, const std::vector<Handover>& descriptors,
                            Supervisor::Server kind) {
  // A signal meant for the fuzzer must not stop the one process that cleans up after it.
  sigset_t all;
  ::sigfillset(&all);
  or_exit(::sigprocmask(SIG_SETMASK, &all, nullptr));
  std::signal(SIGCHLD, SIG_DFL);
  or_exit(::setsid());
  // Only an emulator lacks this. What has left the target's process group then outlives it.
  if (::prctl(PR_SET_CHILD_SUBREAPER, 1) < 0 && errno != EINVAL) ::_exit(1);
  ::prctl(PR_SET_NAME, "afl-supervisor");
  arrange(descriptors);

  const pid_t server = or_exit(::fork());
  if (server == 0) {
    ::close(kLifelineFd);
    if (kind == Supervisor::Server::kInTarget) execute(launch);
    be_stand_in(launch, kind == Supervisor::Server::kSpawningLoopers);
  }
  if (kind == Supervisor::Server::kInTarget) await_release();
  close_between(0, kLifelineFd - 1);

  while (await_next_sweep()) end_children_except(server);
  ::kill(server, SIGKILL);
  end_children_except(0);
  ::_exit(0);
}

}  // namespace

Supervisor::Supervisor(const Launch& launch, const std::vector<Handover>& descriptors, Server server) {
  std::array<int, 2> ends{};
  check(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()),
        "connect to the target's supervisor");
  lifeline_.reset(ends[0]);
  const UniqueFd far_end{ends[1]};
  std::vector<Handover> all = descriptors;
  all.push_back({far_end.get(), kLifelineFd});
  id_ = check(::fork(), "start the target's supervisor");
  if (id_ != 0) return;
  try {
    supervise(launch, all, server);
  } catch (...) {
    ::_exit(1);
  }
}

void Supervisor::release_descriptors() const {
  ::send(lifeline_.get(), "", 1, MSG_NOSIGNAL);  // If it has gone, so have its copies.
}

pid_t Supervisor::server_id() const {
  const std::string id = std::to_string(id_);
  pid_t eldest = 0;
  std::ifstream{"/proc/" + id + "/task/" + id + "/children"} >> eldest;
  return eldest;
}

Supervisor::~Supervisor() {
  ::shutdown(lifeline_.get(), SHUT_RDWR);  // Unlike closing, this works while a new child holds a copy.
  ::kill(id_, SIGCONT);
  retry_on_signal([&] { return ::waitpid(id_, nullptr, 0); });
}

}  // namespace beagle
