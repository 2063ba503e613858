#include "llvm_mode/driver/faults.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <initializer_list>

#include "llvm_mode/driver/call.h"
#include "llvm_mode/driver/output.h"
#include "llvm_mode/runtime/harness.h"
#include "llvm_mode/runtime/modules.h"
#include "llvm_mode/runtime/system.h"

extern "C" {
[[gnu::weak]] void __sanitizer_print_stack_trace();
[[gnu::weak]] int __lsan_do_recoverable_leak_check();
[[gnu::weak]] int backtrace(void** frames, int size);
}

namespace fuzzer::driver {
namespace {

/// Null until report_faults().
const wire::libfuzzer::Flags* limits;
long patience_seconds;
pthread_t harness_thread;
/// What the watchdog wants the harness's thread to fail with.
Fault overdue;
char overdue_text[80];

/// In the form of a sanitizer that has no symbolizer.
void print_stack() {
  if (__sanitizer_print_stack_trace != nullptr) return __sanitizer_print_stack_trace();
  void* frames[64];
  const int depth = backtrace != nullptr ? backtrace(frames, 64) : 0;
  char program[1024] = {};
  if (::readlink("/proc/self/exe", program, sizeof program - 1) < 0) program[0] = '?';
  bool interrupted = false;
  for (int index = 0; index < depth; ++index) {
    // A return address may belong to the next line. After a signal's trampoline comes the very place.
    const std::uintptr_t address = runtime::address_of(frames[index]) - (interrupted ? 0 : 1);
    runtime::LoadedFile file{"?", 0};
    const bool found = runtime::find_loaded_file(address, file);
    interrupted = found && std::memcmp(frames[index], "\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 9) == 0;
    say("    #%d %#zx  (%s+%#zx)\n", index, address,
        Printable{file.name[0] != '\0' ? file.name : program}.text, address - file.bias);
  }
}

/// Leaves alone a signal that a sanitizer or the program handles, unless `always`.
void handle(int signal, void (*handler)(int), bool always = false) {
  struct sigaction action {};
  if (::sigaction(signal, nullptr, &action) < 0 || (action.sa_handler != SIG_DFL && !always)) return;
  action.sa_handler = handler;
  action.sa_flags = SA_ONSTACK;
  ::sigaction(signal, &action, nullptr);  // Failing costs only the report.
}

/// A stack overflow leaves no room for its handler.
void give_handlers_a_stack() {
  constexpr std::size_t kSize = 256U << 10;
  stack_t stack{};
  if (::sigaltstack(nullptr, &stack) < 0 || (stack.ss_flags & SS_DISABLE) == 0) return;
  stack = {std::malloc(kSize), 0, kSize};
  static void* volatile not_a_leak;
  not_a_leak = stack.ss_sp;
  if (not_a_leak != nullptr) ::sigaltstack(&stack, nullptr);
}

/// Fills overdue_text if the process has ever been larger than its limit.
bool is_too_large() {
  char status[4096] = {};
  const long fd = runtime::sys(SYS_openat, AT_FDCWD, "/proc/self/status", O_RDONLY | O_CLOEXEC);
  if (runtime::failed(fd)) return false;
  runtime::sys(SYS_read, fd, status, sizeof status - 1);
  runtime::sys(SYS_close, fd);
  const char* const peak = std::strstr(status, "VmHWM:");
  const long megabytes = peak != nullptr ? std::strtol(peak + sizeof "VmHWM:", nullptr, 10) >> 10 : 0;
  if (limits->rss_limit_mb <= 0 || megabytes <= limits->rss_limit_mb) return false;
  std::snprintf(overdue_text, sizeof overdue_text, "out-of-memory (used: %ldMb; limit: %ldMb)", megabytes,
                limits->rss_limit_mb);
  return true;
}

void* watch(void* /*unused*/) {
  constexpr long kLooksPerSecond = 20;
  constexpr timespec kPause{0, 1'000'000'000 / kLooksPerSecond};
  const InDriver in_driver;
  overdue = Fault::kOutOfMemory;
  std::uint64_t call = 0;
  for (long looks = 0; !is_too_large(); ++looks) {
    if (call != call_number() || call % 2 == 0) looks = 0;
    call = call_number();
    if (patience_seconds > 0 && looks / kLooksPerSecond >= patience_seconds) {
      overdue = Fault::kTimeout;
      std::snprintf(overdue_text, sizeof overdue_text, "timeout after %ld seconds", limits->timeout);
      break;
    }
    ::nanosleep(&kPause, nullptr);
  }
  // Only that thread can print the stack that matters. It may have blocked the signal.
  handle(
      SIGALRM, [](int) { fail(overdue, overdue_text); }, true);
  ::pthread_kill(harness_thread, SIGALRM);
  ::sleep(30);
  fail(overdue, overdue_text);
}

}  // namespace

void fail(Fault fault, const char* what) {
  const InDriver in_driver;
  // The engine's replay will say it.
  if (__beagle_is_fuzzing() == 0) say("==%d== ERROR: libFuzzer: %s\n", ::getpid(), what);
  if (limits == nullptr) std::abort();
  print_stack();
  const long statuses[] = {limits->error_exitcode, limits->timeout_exitcode,
                           wire::libfuzzer::kOutOfMemoryStatus};
  const char* const summaries[] = {what, "timeout", "out-of-memory"};
  say("\nSUMMARY: libFuzzer: %s\n", summaries[static_cast<int>(fault)]);
  ::_exit(static_cast<int>(statuses[static_cast<int>(fault)]));
}

void report_faults(const wire::libfuzzer::Flags& flags, bool known_hang) {
  static wire::libfuzzer::Flags kept;
  kept = flags;
  limits = &kept;
  patience_seconds = known_hang ? 1 : flags.timeout;
  // The first call loads the unwinder, which a handler could not.
  if (void* frame = nullptr; backtrace != nullptr) backtrace(&frame, 1);
  give_handlers_a_stack();
  for (const int signal : {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, SIGTRAP})
    handle(signal, [](int) { fail(Fault::kError, "deadly signal"); });

  // The watchdog must not get the signals that the harness waits for.
  harness_thread = ::pthread_self();
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  if (pthread_t watchdog{}; ::pthread_create(&watchdog, nullptr, watch, nullptr) != 0)
    say("WARNING: cannot start a thread, so -timeout is ignored\n");
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

bool can_check_for_leaks() { return __lsan_do_recoverable_leak_check != nullptr; }

void check_for_leaks() {
  if (!can_check_for_leaks() || __lsan_do_recoverable_leak_check() == 0) return;
  say("%s\n", wire::libfuzzer::kLeakAdvice);
  ::_exit(static_cast<int>(limits->error_exitcode));
}

void check_peak_memory() {
  if (limits != nullptr && is_too_large()) fail(Fault::kOutOfMemory, overdue_text);
}

}  // namespace fuzzer::driver
