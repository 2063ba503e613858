// A checking build that has printed a report must not end with the status 0.

#include <cstdio>
#include <cstdlib>

#include "llvm_mode/checks_runtime/sites.h"
#include "llvm_mode/checks_runtime/wrap.h"

namespace beagle::checks {

[[gnu::weak, gnu::visibility("default")]] void die_of_leaks() asm("_ZN6__lsan11DoLeakCheckEv");

namespace {

/// A parent sees only the low byte.
int failing(int status) { return has_reported() && (status & 0xff) == 0 ? 1 : status; }

/// In glibc, a second exit() goes on with the handlers that are left.
void at_exit(int status, void* /*unused*/) {
  if (failing(status) != status) std::exit(1);
}

void watch_exit() { ::on_exit(at_exit, nullptr); }

/// Early enough for the handler to run after every destructor.
[[gnu::used, gnu::section(".preinit_array")]] void (*const kWatchExit)() = watch_exit;

}  // namespace

BEAGLE_WRAP(void, posix_exit, "_exit", int status) { real_posix_exit(failing(status)); }
BEAGLE_WRAP(void, iso_exit, "_Exit", int status) { real_iso_exit(failing(status)); }

/// What AddressSanitizer does at exit when it is not to halt on errors. It would leave the status as it is.
BEAGLE_WRAP(void, report_leaks, "_ZN6__lsan26DoRecoverableLeakCheckVoidEv", void) {
  std::fflush(nullptr);
  die_of_leaks();
}

}  // namespace beagle::checks
