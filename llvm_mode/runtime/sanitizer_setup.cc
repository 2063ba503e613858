// Readies a sanitizer for fuzzing, before the program's constructors and the fork point.

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>

#include <csignal>

#include "base/wire/sanitizers.h"
#include "llvm_mode/runtime/connection.h"
#include "llvm_mode/runtime/modules.h"
#include "llvm_mode/runtime/system.h"

extern "C" {
[[gnu::weak, gnu::visibility("default")]] void __sanitizer_symbolize_pc(void*, const char*, char*,
                                                                        std::size_t);
}

namespace beagle::runtime {
namespace {

/// The sanitizer's pipe from llvm-symbolizer, which all runs share.
int answers_fd = -1;

/// A report on a fatal signal would only cost time, and can itself crash and end in a plain exit. This goes
/// past the sanitizer, which still refuses the program's handlers.
void restore_default_actions(const LoadedFile& sanitizer) {
  constexpr std::size_t kMaskSize = 8;
  constexpr int kSignals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGABRT};
  for (const int signal : kSignals) {
    // The kernel's struct sigaction starts with the handler, and all zero is the default action.
    const std::uintptr_t default_action[4] = {};
    std::uintptr_t action[4] = {};
    LoadedFile owner{};
    sys(SYS_rt_sigaction, signal, nullptr, action, kMaskSize);
    if (find_loaded_file(action[0], owner) && owner.bias == sanitizer.bias)
      sys(SYS_rt_sigaction, signal, default_action, nullptr, kMaskSize);
  }
}

/// A bit for each low descriptor that is the reading end of a pipe.
std::uint64_t incoming_pipes() {
  std::uint64_t pipes = 0;
  for (int fd = 0; fd < 64; ++fd) {
    struct stat status;
    if (sys(SYS_fstat, fd, &status) == 0 && S_ISFIFO(status.st_mode) &&
        (sys(SYS_fcntl, fd, F_GETFL) & O_ACCMODE) == O_RDONLY) {
      pipes |= std::uint64_t{1} << fd;
    }
  }
  return pipes;
}

/// A run that was killed may have left an answer, which the next would take for that to its own question.
void drop_stale_answers() {
  struct {
    int fd;
    short wanted = 1, happened = 0;
  } readable{answers_fd};
  const long no_wait[2] = {};
  char stale[512];
  while (sys(SYS_ppoll, &readable, 1, no_wait, nullptr) == 1 &&
         sys(SYS_read, answers_fd, stale, sizeof stale) > 0) {
  }
}

/// Suppressions are matched by name. Starting a symbolizer takes as long as a thousand runs, so it is done
/// once, here. Under symbolize=0 none starts.
void start_symbolizer() {
  const std::uint64_t before = incoming_pipes();
  char name[16];
  __sanitizer_symbolize_pc(__builtin_return_address(0), "%f", name, sizeof name);
  __sanitizer_symbolize_pc(reinterpret_cast<void*>(start_symbolizer), "%f", name, sizeof name);
  const std::uint64_t opened = incoming_pipes() & ~before;
  if (opened == 0) return;
  answers_fd = __builtin_ctzll(opened);
  pthread_atfork(drop_stale_answers, nullptr, nullptr);  // Failing costs only that protection.
}

bool is_gcc_ubsan(const LoadedFile& file) {
  for (const char* rest = file.name; *rest != '\0'; ++rest) {
    if (starts_with(rest, "/libubsan.so")) return true;
  }
  return false;
}

[[gnu::constructor(101)]] void set_up_sanitizer() {
  // The fuzzer looks for this in the file. A volatile use keeps it through any linker's clean-up.
  [[maybe_unused]] const char* volatile signature = BEAGLE_DEFAULT_SIGNALS_SIGNATURE;
  LoadedFile sanitizer{};
  if (__sanitizer_symbolize_pc == nullptr || connection() == nullptr ||
      !find_loaded_file(reinterpret_cast<std::uintptr_t>(__sanitizer_symbolize_pc), sanitizer)) {
    return;
  }
  restore_default_actions(sanitizer);
  // That one reads its options at its first report, and would go without names if asked before.
  if (connection()->orders->setup.fork_point != wire::ForkPoint::kNone && !is_gcc_ubsan(sanitizer))
    start_symbolizer();
}

}  // namespace
}  // namespace beagle::runtime
