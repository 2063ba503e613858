#include "llvm_mode/runtime/fork_server.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "base/wire/protocol.h"
#include "llvm_mode/runtime/system.h"

namespace beagle::runtime {
namespace {

/// Children share the position in any file that was open at the fork point, so each must find it put back.
class InheritedFiles {
 public:
  InheritedFiles() {
    for (int fd = STDERR_FILENO + 1; fd < kLimit; ++fd) {
      const long flags = sys(SYS_fcntl, fd, F_GETFL);
      if (failed(flags) || (flags & O_ACCMODE) == O_WRONLY) continue;
      const long offset = sys(SYS_lseek, fd, 0, SEEK_CUR);
      if (!failed(offset)) positions_[count_++] = {fd, offset};
    }
  }

  void rewind() const {
    for (int index = 0; index < count_; ++index) {
      sys(SYS_lseek, positions_[index].fd, positions_[index].offset, SEEK_SET);
    }
  }

 private:
  static constexpr int kLimit = 64;
  struct Position {
    int fd;
    long offset;
  };
  Position positions_[kLimit];
  int count_ = 0;
};

void close_fds(wire::ServerFds fds) {
  sys(SYS_close, fds.control);
  sys(SYS_close, fds.status);
}

/// Returns in each child.
void serve(wire::ServerFds fds, const InheritedFiles& files, void (*before_fork)()) {
  for (;;) {
    std::uint32_t word = 0;
    if (!read_word(fds.control, word)) exit_process(0);
    if (word == wire::kStart) continue;
    files.rewind();
    if (before_fork != nullptr) before_fork();
    const pid_t child = fork();
    if (child < 0) exit_process(1);
    if (child == 0) {
      sys(SYS_setpgid, 0, 0);  // So that what it leaves running can be ended with it.
      return;
    }
    if (!write_word(fds.status, static_cast<std::uint32_t>(child))) exit_process(0);
    std::uint32_t status = 0;
    long result = -EINTR;
    while (result == -EINTR) result = sys(SYS_wait4, child, &status, 0, nullptr);
    sys(SYS_kill, -child, SIGKILL);
    if (failed(result) || !write_word(fds.status, status)) exit_process(1);
  }
}

bool run_servers(std::uint32_t traits, bool with_workers, void (*before_fork)()) {
  const InheritedFiles files;
  const pid_t second_server = with_workers ? fork() : 1;
  if (second_server < 0) exit_process(1);
  if (second_server == 0) {
    close_fds(wire::kFreshServer);
    serve(wire::kWorkerServer, files, before_fork);
    return true;
  }
  close_fds(wire::kWorkerServer);
  if (!write_word(wire::kFreshServer.status, wire::kHello | traits)) exit_process(1);
  serve(wire::kFreshServer, files, before_fork);
  close_fds(wire::kFreshServer);
  return false;
}

}  // namespace

bool serve_forks(std::uint32_t traits, bool with_workers, void (*before_fork)()) {
  // A server must see its children end, whatever the program has done with the signal. The buffers have room
  // for the kernel's struct sigaction, in which all zero is the default action.
  const std::uintptr_t default_action[4] = {};
  std::uintptr_t programs_action[4] = {};
  constexpr std::size_t kMaskSize = 8;
  sys(SYS_rt_sigaction, SIGCHLD, default_action, programs_action, kMaskSize);
  const int programs_errno = errno;
  const bool worker = run_servers(traits, with_workers, before_fork);
  errno = programs_errno;
  if (programs_action[0] != 0) sys(SYS_rt_sigaction, SIGCHLD, programs_action, nullptr, kMaskSize);
  return worker;
}

}  // namespace beagle::runtime
