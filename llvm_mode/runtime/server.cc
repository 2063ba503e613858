// The fork point. The process that reaches it stays there for good, and its children run the program.

#include "llvm_mode/runtime/server.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "base/wire/module.h"
#include "llvm_mode/runtime/afl_host.h"
#include "llvm_mode/runtime/batch_cursor.h"
#include "llvm_mode/runtime/comparisons.h"
#include "llvm_mode/runtime/connection.h"
#include "llvm_mode/runtime/crash_stack.h"
#include "llvm_mode/runtime/harness.h"
#include "llvm_mode/runtime/rewind/rewind.h"
#include "llvm_mode/runtime/system.h"

namespace beagle::runtime {
namespace {

bool past_fork_point;
bool persistent_worker;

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
void serve(wire::ServerFds fds, const InheritedFiles& files) {
  for (;;) {
    std::uint32_t word = 0;
    if (!read_word(fds.control, word)) exit_process(0);
    if (word == wire::kStart) continue;
    files.rewind();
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

bool has_threads() {
  struct stat tasks;
  // A folder has two links, and one more for each folder in it.
  return sys(SYS_newfstatat, AT_FDCWD, "/proc/self/task", &tasks, 0) == 0 && tasks.st_nlink > 3;
}

/// A child starts with none of the map's pages. Reading one brings in its neighbours too; writing does not.
void fault_in_map(const Connection& fuzzer) {
  constexpr std::uint32_t kFaultAround = 64U << 10;
  const volatile std::uint8_t* const counters = fuzzer.coverage->counters;
  const std::uint32_t edges = fuzzer.edge_count();
  for (std::uint32_t edge = 0; edge < edges; edge += kFaultAround) static_cast<void>(counters[edge]);
  if (edges > 0) static_cast<void>(counters[edges - 1]);
}

/// Returns in each child: true in a worker, false in a process for one input.
bool run_servers(const Connection& fuzzer) {
  const wire::WorkerKind worker = fuzzer.orders->setup.worker;
  std::uint32_t hello = wire::kHello;
  if (has_threads()) hello |= wire::kHasThreads;
  if (has_custom_mutator()) hello |= wire::kHasMutator;
  // Reserved for all children, so that both kinds get the same addresses from mmap.
  if (worker != wire::WorkerKind::kNone && !BatchCursor::reserve()) exit_process(1);
  if (worker == wire::WorkerKind::kRewind && reserve_rewind()) hello |= wire::kCanRewind;

  const InheritedFiles files;
  const pid_t second_server = worker == wire::WorkerKind::kNone ? 1 : fork();
  if (second_server < 0) exit_process(1);
  if (second_server == 0) {
    close_fds(wire::kFreshServer);
    serve(wire::kWorkerServer, files);
    return true;
  }
  close_fds(wire::kWorkerServer);
  if (!write_word(wire::kFreshServer.status, hello)) exit_process(1);
  serve(wire::kFreshServer, files);
  close_fds(wire::kFreshServer);
  return false;
}

void become_child(const Connection& fuzzer) {
  // A server must see its children end, whatever the program has done with the signal. The buffers have room
  // for the kernel's struct sigaction, in which all zero is the default action.
  const std::uintptr_t default_action[4] = {};
  std::uintptr_t programs_action[4] = {};
  constexpr std::size_t kMaskSize = 8;
  sys(SYS_rt_sigaction, SIGCHLD, default_action, programs_action, kMaskSize);
  const int programs_errno = errno;
  const bool worker = run_servers(fuzzer);
  errno = programs_errno;
  if (programs_action[0] != 0) sys(SYS_rt_sigaction, SIGCHLD, programs_action, nullptr, kMaskSize);

  fault_in_map(fuzzer);
  if (!worker) return;
  if (fuzzer.orders->setup.worker == wire::WorkerKind::kPersistent) {
    persistent_worker = true;
  } else {
    start_rewinding(fuzzer);
  }
}

void reach(wire::ForkPoint point) {
  const Connection* const fuzzer = connection();
  if (fuzzer == nullptr && AflHost::get() != nullptr) AflHost::get()->reach(point);
  if (fuzzer == nullptr || past_fork_point) return;
  const wire::ForkPoint wanted = fuzzer->orders->setup.fork_point;
  if (wanted != point && wanted != wire::ForkPoint::kNone) return;
  past_fork_point = true;
  if (wanted == point) become_child(*fuzzer);
  if (fuzzer->orders->record_stack) record_stack_on_crash();
  if (fuzzer->orders->log_comparisons) log_comparisons(fuzzer->report->comparisons);
}

// The runtime is last on the link line, so the program's own constructors have run by now.
[[gnu::constructor]] void before_main() { reach(wire::ForkPoint::kBeforeMain); }

}  // namespace

bool is_persistent_worker() { return persistent_worker; }

}  // namespace beagle::runtime

[[gnu::visibility("default")]] void __afl_manual_init() {
  beagle::runtime::reach(beagle::wire::ForkPoint::kDeferred);
}
