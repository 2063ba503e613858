#include "base/signals.h"

#include <csignal>

#include "base/error.h"

namespace beagle {
namespace {

volatile std::sig_atomic_t stop_signalled = 0, skip_signalled = 0;

/// Installs `handler` unless the signal is ignored, which is how nohup asks to be spared.
void handle(int signal, void (*handler)(int)) {
  struct sigaction action {};
  check(::sigaction(signal, nullptr, &action), "handle signals");
  if (signal == SIGHUP && action.sa_handler == SIG_IGN) return;
  action = {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  check(::sigaction(signal, &action, nullptr), "handle signals");
}

}  // namespace

void catch_stop_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) handle(signal, [](int) { stop_signalled = 1; });
  // A handler, unlike SIG_IGN, is not inherited by the programs that we start.
  for (const int signal : {SIGPIPE, SIGXFSZ}) handle(signal, [](int) {});
}

bool stop_requested() { return stop_signalled != 0; }

void catch_skip_signal() {
  handle(SIGUSR1, [](int) { skip_signalled = 1; });
}

bool take_skip_signal() {
  if (skip_signalled == 0) return false;
  skip_signalled = 0;
  return true;
}

}  // namespace beagle
