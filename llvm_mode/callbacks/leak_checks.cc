// __AFL_LEAK_CHECK(), __AFL_LSAN_OFF() and __AFL_LSAN_ON(). They do nothing without LeakSanitizer.

#include <csignal>
#include <cstdlib>

extern "C" {

[[gnu::weak, gnu::visibility("default")]] int __lsan_do_recoverable_leak_check();
[[gnu::weak, gnu::visibility("default")]] void __lsan_disable();
[[gnu::weak, gnu::visibility("default")]] void __lsan_enable();

void __beagle_check_leaks() {
  if (__lsan_do_recoverable_leak_check == nullptr || __lsan_do_recoverable_leak_check() == 0) return;
  std::signal(SIGABRT, SIG_DFL);  // A handler could turn the finding into an ordinary exit.
  std::abort();
}

void __beagle_ignore_leaks() {
  if (__lsan_disable != nullptr) __lsan_disable();
}

void __beagle_heed_leaks() {
  if (__lsan_enable != nullptr) __lsan_enable();
}
}
