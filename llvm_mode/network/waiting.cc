#include "llvm_mode/network/waiting.h"

#include <linux/futex.h>

#include "llvm_mode/network/client.h"
#include "llvm_mode/network/clock.h"
#include "llvm_mode/network/idleness.h"
#include "llvm_mode/network/stand_in.h"

namespace beagle::network {
namespace {

/// A server that polls without ever waiting is idle after so many calls that found nothing.
constexpr int kMostVainPolls = 64;
/// After each step of the client: the sleeps that may end, and the timeouts if the server has not heeded that
/// step.
constexpr int kMostNaps = 16;
constexpr int kMostTimeouts = 2;
/// Both, before it listens.
constexpr int kMostEarlyTimeouts = 2000;

bool locked;
/// Rises with anything that a waiting thread may care about.
std::uint32_t news;
/// One waiting thread watches for the others to be idle. These sleep meanwhile.
bool has_watcher;
int followers;

/// By Patience: a wait ends when this rises.
std::uint32_t expiries[4];
int impatient_waiters, vain_polls, early_timeouts;
int naps_left = kMostNaps, timeouts_left = kMostTimeouts;
/// A sleep has begun since the client's last step. Older ones are those of threads in the background.
bool is_napping;

void lock() {
  while (__atomic_exchange_n(&locked, true, __ATOMIC_ACQUIRE)) sys(SYS_sched_yield);
}

void unlock() { __atomic_store_n(&locked, false, __ATOMIC_RELEASE); }

void wake_followers() {
  ++news;
  if (followers > 0) sys(SYS_futex, &news, FUTEX_WAKE_PRIVATE, INT32_MAX);
}

void expire(Patience patience) { ++expiries[static_cast<int>(patience)]; }

void let_time_pass() {
  expire(Patience::kSleep);
  expire(Patience::kTimeout);
}

void on_idle() {
  if (is_napping && naps_left > 0) {
    --naps_left;
    is_napping = false;
    expire(Patience::kSleep);
  } else if (!client::find_server()) {
    if (impatient_waiters == 0 || ++early_timeouts > kMostEarlyTimeouts) client::give_up();
    advance_clock(100'000);  // It may be waiting for a certain time.
    let_time_pass();
  } else if (client::is_unheeded() && impatient_waiters > 0 && timeouts_left > 0) {
    timeouts_left = client::is_done() ? 0 : timeouts_left - 1;
    naps_left = 0;
    let_time_pass();
  } else {
    client::step();
    is_napping = false;
    naps_left = kMostNaps;
    timeouts_left = kMostTimeouts;
  }
  expire(Patience::kNone);
  wake_followers();
}

void follow() {
  const std::uint32_t known = news;
  ++followers;
  unlock();
  sys(SYS_futex, &news, FUTEX_WAIT_PRIVATE, known, nullptr);
  lock();
  --followers;
}

void watch() {
  const std::uint32_t known = news;
  has_watcher = true;
  unlock();
  const bool busy = let_others_run();
  lock();
  has_watcher = false;
  if (!busy && news == known) on_idle();
}

}  // namespace

Lock::Lock() { lock(); }

Lock::~Lock() { unlock(); }

void announce(Endpoint& endpoint) {
  ++endpoint.arrivals;
  wake_followers();
}

bool wait_until(bool (*ready)(void*), void* context, Patience patience) {
  bool is_ready = ready(context);
  if (!is_ready && patience == Patience::kNone && ++vain_polls < kMostVainPolls) return false;
  vain_polls = 0;
  if (is_ready) return true;

  const std::uint32_t& expiry = expiries[static_cast<int>(patience)];
  const int impatient = patience != Patience::kForever ? 1 : 0;
  bool has_watched = false;
  is_napping |= patience == Patience::kSleep;
  impatient_waiters += impatient;
  for (const std::uint32_t before = expiry; !is_ready && expiry == before; is_ready = ready(context)) {
    has_watched = !has_watcher;
    has_watched ? watch() : follow();
  }
  impatient_waiters -= impatient;
  if (has_watched) wake_followers();  // One of them takes over.
  return is_ready;
}

}  // namespace beagle::network
