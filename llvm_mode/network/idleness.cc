#include "llvm_mode/network/idleness.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/wait.h>

#include <csignal>

#include "base/wire/network.h"
#include "llvm_mode/network/stand_in.h"
#include "llvm_mode/network/text.h"

extern "C" [[gnu::weak, gnu::visibility("default")]] char __libc_single_threaded;

namespace beagle::network {
namespace {

constexpr int kMaxChildren = 64;
long children[kMaxChildren];
int child_count;

/// Of a process or a thread.
bool is_running(long id) {
  char status[128];
  const long fd = sys(SYS_openat, AT_FDCWD, (Text{} << "/proc/" << id << "/stat").c_str(), O_RDONLY);
  if (failed(fd)) return false;
  long end = sys(SYS_read, fd, status, sizeof status);
  sys(SYS_close, fd);
  // The state follows the name, which may hold anything.
  while (end > 2 && status[end - 3] != ')') --end;
  return end > 2 && (status[end - 1] == 'R' || status[end - 1] == 'D');
}

bool another_thread_runs() {
  const long folder = sys(SYS_openat, AT_FDCWD, "/proc/self/task", O_RDONLY | O_DIRECTORY);
  const long own = sys(SYS_gettid);
  alignas(dirent64) char entries[1024];
  bool runs = false;
  for (long size = 0; !runs && (size = sys(SYS_getdents64, folder, entries, sizeof entries)) > 0;) {
    for (long at = 0; !runs && at < size; at += runtime::pointer<dirent64>(entries + at)->d_reclen) {
      long id = 0;
      for (const char* digit = runtime::pointer<dirent64>(entries + at)->d_name; *digit >= '0'; ++digit)
        id = id * 10 + (*digit - '0');
      runs = id != 0 && id != own && is_running(id);
    }
  }
  sys(SYS_close, folder);
  return runs;
}

void die_if_crashed(long child) {
  siginfo_t ending{};
  if (sys(SYS_waitid, P_PID, child, &ending, WEXITED | WNOHANG | WNOWAIT, nullptr) != 0 ||
      ending.si_pid == 0 || ending.si_code == CLD_EXITED)
    return;
  constexpr unsigned kFaults =
      1U << SIGSEGV | 1U << SIGBUS | 1U << SIGABRT | 1U << SIGFPE | 1U << SIGILL | 1U << SIGTRAP;
  if (ending.si_status >= 32 || (kFaults >> ending.si_status & 1) == 0) return;
  const std::uintptr_t default_action[4] = {};
  sys(SYS_rt_sigaction, ending.si_status, default_action, nullptr, sizeof(std::uint64_t));
  sys(SYS_kill, sys(SYS_getpid), ending.si_status);
}

bool a_child_runs() {
  bool runs = false;
  for (int index = 0; index < child_count; ++index) {
    runs |= is_running(children[index]);
    die_if_crashed(children[index]);
  }
  return runs;
}

}  // namespace

bool let_others_run() {
  const bool is_alone = &__libc_single_threaded != nullptr && __libc_single_threaded != 0;
  if (is_alone && child_count == 0) return false;
  if (const long rewound = sys(wire::kLetOthersRun); !failed(rewound)) return rewound != 0;
  // Twice, since one may wake another that has been looked at, and then wait.
  for (int look = 0; look < 2; ++look) {
    if (!a_child_runs() && (is_alone || !another_thread_runs())) continue;
    sys(SYS_sched_yield);
    return true;
  }
  return false;
}

void note_fork(long child) {
  if (child == 0) child_count = 0;
  if (child > 0 && child_count < kMaxChildren) children[child_count++] = child;
}

}  // namespace beagle::network
