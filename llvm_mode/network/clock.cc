// The server's clock moves only with what the server does. So a run sees the same times whether its process
// is new or was rewound to a snapshot that is minutes old.

#include "llvm_mode/network/clock.h"

#include <sys/time.h>

#include <ctime>

#include "llvm_mode/network/client.h"
#include "llvm_mode/network/stand_in.h"

namespace beagle::network {
namespace {

constexpr std::int64_t kMillion = 1'000'000;

/// All in microseconds.
std::int64_t real_start, monotonic_start, elapsed;

std::int64_t kernels_time(int clock) {
  timespec now{};
  sys(SYS_clock_gettime, clock, &now);
  return now.tv_sec * kMillion + now.tv_nsec / 1000;
}

timespec as_timespec(std::int64_t time) { return {time / kMillion, time % kMillion * 1000}; }

/// At a whole second, so that the next one comes at the same point in every process.
[[gnu::constructor]] void start_clock() {
  monotonic_start = kernels_time(CLOCK_MONOTONIC) / kMillion * kMillion;
  real_start = kernels_time(CLOCK_REALTIME) / kMillion * kMillion;
}

/// What the kernel must wait for. A deadline is on the clock that it is nearer to.
timespec for_kernel(const timespec& deadline) {
  if (!client::is_on()) return deadline;
  const std::int64_t time =
      smaller(deadline.tv_sec, kMillion * kMillion) * kMillion + deadline.tv_nsec / 1000;
  const bool is_real = time > (real_start + monotonic_start) / 2;
  const std::int64_t left = time - (is_real ? real_start : monotonic_start) - elapsed;
  return as_timespec(kernels_time(is_real ? CLOCK_REALTIME : CLOCK_MONOTONIC) + (left > 0 ? left : 0));
}

}  // namespace

void advance_clock(std::int64_t microseconds) {
  __atomic_add_fetch(&elapsed, microseconds, __ATOMIC_RELAXED);
}

BEAGLE_STAND_IN(int, clock_gettime, int clock, timespec* time) {
  const bool is_real = clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE;
  const bool is_monotonic = clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_COARSE ||
                            clock == CLOCK_MONOTONIC_RAW || clock == CLOCK_BOOTTIME;
  if (!client::is_on() || (!is_real && !is_monotonic))
    return int_for_libc(sys(SYS_clock_gettime, clock, time));
  advance_clock(1);  // A loop that watches it must end.
  *time = as_timespec((is_real ? real_start : monotonic_start) + elapsed);
  return 0;
}

BEAGLE_STAND_IN(int, gettimeofday, timeval* time, struct timezone* zone) {
  timespec now{};
  own_clock_gettime(CLOCK_REALTIME, &now);
  if (time != nullptr) *time = {now.tv_sec, now.tv_nsec / 1000};
  if (zone != nullptr) *zone = {};
  return 0;
}

BEAGLE_STAND_IN(time_t, time, time_t* result) {
  timespec now{};
  own_clock_gettime(CLOCK_REALTIME, &now);
  if (result != nullptr) *result = now.tv_sec;
  return now.tv_sec;
}

BEAGLE_STAND_IN(int, pthread_cond_timedwait, void* condition, void* mutex, const timespec* deadline) {
  const timespec real = for_kernel(*deadline);
  return call_libc<int>("pthread_cond_timedwait", condition, mutex, &real);
}

BEAGLE_STAND_IN(int, pthread_cond_clockwait, void* condition, void* mutex, int clock,
                const timespec* deadline) {
  const timespec real = for_kernel(*deadline);
  return call_libc<int>("pthread_cond_clockwait", condition, mutex, clock, &real);
}

BEAGLE_STAND_IN(int, sem_timedwait, void* semaphore, const timespec* deadline) {
  const timespec real = for_kernel(*deadline);
  return call_libc<int>("sem_timedwait", semaphore, &real);
}

}  // namespace beagle::network
