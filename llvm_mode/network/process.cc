// Sleeping, and starting processes.

#include <ctime>

#include "llvm_mode/network/client.h"
#include "llvm_mode/network/idleness.h"
#include "llvm_mode/network/stand_in.h"
#include "llvm_mode/network/waiting.h"

extern "C" int __fork();

namespace beagle::network {
namespace {

int wait_for_nothing(Patience patience) {
  const Lock lock;
  wait_until([] { return false; }, patience);
  return 0;
}

}  // namespace

BEAGLE_STAND_IN(int, clock_nanosleep, int clock, int flags, const timespec* time, timespec* left) {
  return client::is_on() ? wait_for_nothing(Patience::kSleep)
                         : static_cast<int>(-sys(SYS_clock_nanosleep, clock, flags, time, left));
}

BEAGLE_STAND_IN(int, nanosleep, const timespec* time, timespec* left) {
  return int_for_libc(-own_clock_nanosleep(CLOCK_REALTIME, 0, time, left));
}

BEAGLE_STAND_IN(int, usleep, unsigned microseconds) {
  const timespec time{microseconds / 1'000'000, microseconds % 1'000'000 * 1000L};
  return own_nanosleep(&time, nullptr);
}

BEAGLE_STAND_IN(unsigned, sleep, unsigned seconds) {
  timespec time{seconds, 0};
  return own_nanosleep(&time, &time) == 0 ? 0 : static_cast<unsigned>(time.tv_sec);
}

// No signal ever comes.

BEAGLE_STAND_IN(unsigned, alarm, unsigned seconds) {
  return client::is_on() ? 0 : call_libc<unsigned>("alarm", seconds);
}

BEAGLE_STAND_IN(int, pause, void) {
  return client::is_on() ? wait_for_nothing(Patience::kForever) : call_libc<int>("pause");
}

BEAGLE_STAND_IN(int, sigsuspend, const void* mask) {
  return client::is_on() ? wait_for_nothing(Patience::kForever) : call_libc<int>("sigsuspend", mask);
}

BEAGLE_STAND_IN(int, sigwait, const void* signals, int* signal) {
  return client::is_on() ? wait_for_nothing(Patience::kForever) : call_libc<int>("sigwait", signals, signal);
}

/// Before it has read a message, a server forks to become a daemon, a worker or the process of one
/// connection. The child does all the work then, so the server goes on as the child, and stays one process
/// that can be rewound.
BEAGLE_STAND_IN(int, fork, void) {
  if (const Lock lock; client::is_on() && !client::has_been_heard()) return 0;
  const int child = __fork();
  note_fork(child);
  return child;
}

BEAGLE_STAND_IN(int, daemon, int keeps_folder, int keeps_streams) {
  return client::is_on() ? 0 : call_libc<int>("daemon", keeps_folder, keeps_streams);
}

BEAGLE_STAND_IN(int, setsid, void) { return int_for_libc(sys(client::is_on() ? SYS_getpid : SYS_setsid)); }

}  // namespace beagle::network
