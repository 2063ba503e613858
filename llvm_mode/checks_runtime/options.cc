// How a checking build starts and ends: the sanitizers' defaults, and the exit status of a run alone.

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "llvm_mode/checks_runtime/sites.h"
#include "llvm_mode/checks_runtime/wrap.h"

#define BEAGLE_ALLOCATION_LIMIT "max_allocation_size_mb=2048"

extern "C" {

[[gnu::weak, gnu::visibility("default")]] void __lsan_do_leak_check();

#pragma GCC visibility push(default)

/// AddressSanitizer would take all faults in memcpy() for one, and give up after 25 places. A symbol that is
/// in both the program and its library is no fault of an input. Its own check for leaks would leave the
/// status 0.
const char* __asan_default_options() {
  return "halt_on_error=0:suppress_equal_pcs=0:detect_odr_violation=0:leak_check_at_exit="
         "0:" BEAGLE_ALLOCATION_LIMIT;
}

const char* __msan_default_options() { return "halt_on_error=0:" BEAGLE_ALLOCATION_LIMIT; }
const char* __tsan_default_options() { return BEAGLE_ALLOCATION_LIMIT; }
const char* __lsan_default_options() { return BEAGLE_ALLOCATION_LIMIT; }
const char* __ubsan_default_options() { return "print_stacktrace=1:report_error_type=1"; }

#pragma GCC visibility pop
}

namespace beagle::checks {
namespace {

/// A parent sees only the low byte.
int failing(int status) { return has_reported() && (status & 0xff) == 0 ? 1 : status; }

/// Only the sanitizers' own handlers are left to run.
void at_exit(int status, void* /*unused*/) {
  std::fflush(nullptr);
  if (__lsan_do_leak_check != nullptr) __lsan_do_leak_check();
  if (failing(status) != status) ::_exit(1);
}

void watch_exit() { ::on_exit(at_exit, nullptr); }

/// Early enough for the handler to run after every destructor.
[[gnu::used, gnu::section(".preinit_array")]] void (*const kWatchExit)() = watch_exit;

}  // namespace

BEAGLE_WRAP(void, posix_exit, "_exit", int status) { real_posix_exit(failing(status)); }
BEAGLE_WRAP(void, iso_exit, "_Exit", int status) { real_iso_exit(failing(status)); }

}  // namespace beagle::checks
