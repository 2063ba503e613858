#include "llvm_mode/runtime/fork_server.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "base/wire/protocol.h"
#include "llvm_mode/runtime/connection.h"
#include "llvm_mode/runtime/system.h"

namespace beagle::runtime {
namespace {

/// Children share the position in any file that was open at the fork point, so each must find it put back.
class InheritedFiles {
 public:
  InheritedFiles() {
    for (int fd = 0; fd < kLimit; ++fd) {
      if (fd == STDOUT_FILENO || fd == STDERR_FILENO) continue;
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

bool recover_fds(wire::ServerFds fds) {
  return recover_descriptor(fds.control, O_RDONLY) && recover_descriptor(fds.status, O_WRONLY);
}

[[noreturn]] void fail_without_descriptors() {
  static constexpr char kText[] =
      "The program has closed the fuzzer's descriptors (196 to 199) and may not open them again. Leave "
      "them open until after __AFL_INIT(), or use --exec spawn.\n";
  sys(SYS_write, STDERR_FILENO, kText, sizeof kText - 1);
  exit_process(1);
}

/// A server must see its children end, whatever the program has done with the signal.
class ProgramsSettings {
 public:
  ProgramsSettings() {
    const std::uintptr_t default_action[4] = {};
    sys(SYS_rt_sigaction, SIGCHLD, default_action, action_, kMaskSize);
  }
  ProgramsSettings(const ProgramsSettings&) = delete;
  ProgramsSettings& operator=(const ProgramsSettings&) = delete;
  ~ProgramsSettings() {
    errno = errno_;
    if (action_[0] != 0) sys(SYS_rt_sigaction, SIGCHLD, action_, nullptr, kMaskSize);
  }

 private:
  static constexpr std::size_t kMaskSize = 8;
  /// Room for the kernel's struct sigaction, in which all zero is the default action.
  std::uintptr_t action_[4] = {};
  int errno_ = errno;
};

std::uint32_t promotions() {
  const Connection& fuzzer = *connection();
  return fuzzer.orders->setup.looper == wire::LooperKind::kPersistent ? fuzzer.report->promotions : 0;
}

/// Returns in each child.
void serve(wire::ServerFds fds, const InheritedFiles& files, void (*before_fork)()) {
  for (;;) {
    std::uint32_t word = 0;
    if (!read_word(fds.control, word)) exit_process(0);
    if (word == wire::kStart) continue;
    files.rewind();
    if (before_fork != nullptr) before_fork();
    const std::uint32_t promotions_before = promotions();
    const long child = fork_process();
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
    if (promotions() != promotions_before) exit_process(1);  // A server has ended, and not a run.
    if (failed(result) || !write_word(fds.status, status)) exit_process(1);
  }
}

bool run_servers(std::uint32_t traits, bool with_loopers, void (*before_fork)()) {
  const InheritedFiles files;
  if (!recover_fds(wire::kFreshServer) || (with_loopers && !recover_fds(wire::kLooperServer)))
    fail_without_descriptors();
  const long second_server = with_loopers ? fork_process() : 1;
  if (second_server < 0) exit_process(1);
  if (second_server == 0) {
    close_fds(wire::kFreshServer);
    serve(wire::kLooperServer, files, before_fork);
    return true;
  }
  close_fds(wire::kLooperServer);
  sys(SYS_close, wire::kInputWriterFd);
  if (!write_word(wire::kFreshServer.status, wire::kHello | traits)) exit_process(1);
  serve(wire::kFreshServer, files, before_fork);
  close_fds(wire::kFreshServer);
  return false;
}

}  // namespace

bool serve_forks(std::uint32_t traits, bool with_loopers, void (*before_fork)()) {
  const ProgramsSettings restored_in_children;
  return run_servers(traits, with_loopers, before_fork);
}

void serve_loopers() {
  const ProgramsSettings restored_in_children;
  const InheritedFiles files;
  ++connection()->report->promotions;
  if (!write_word(wire::kLooperServer.status, wire::kPaused)) exit_process(0);
  serve(wire::kLooperServer, files, nullptr);
}

}  // namespace beagle::runtime
