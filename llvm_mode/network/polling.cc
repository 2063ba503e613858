// poll and select.

#include <poll.h>
#include <sys/select.h>

#include "llvm_mode/network/client.h"
#include "llvm_mode/network/stand_in.h"
#include "llvm_mode/network/waiting.h"

namespace beagle::network {
namespace {

constexpr std::size_t kMaskSize = sizeof(std::uint64_t);

Patience patience_for(const timespec* timeout, bool watches_any) {
  if (timeout == nullptr) return Patience::kForever;
  if (timeout->tv_sec == 0 && timeout->tv_nsec == 0) return Patience::kNone;
  return watches_any ? Patience::kTimeout : Patience::kSleep;
}

}  // namespace

BEAGLE_STAND_IN(int, ppoll, pollfd* list, nfds_t count, const timespec* timeout, const void* mask) {
  if (timespec left = timeout != nullptr ? *timeout : timespec{}; !client::is_on())
    return int_for_libc(sys(SYS_ppoll, list, count, timeout != nullptr ? &left : nullptr, mask, kMaskSize));
  int ready = 0;
  const auto look = [&] {
    for (pollfd* each = list; each != list + count; ++each) {
      each->revents = static_cast<short>(
          each->fd < 0 ? 0 : events_of(each->fd, static_cast<unsigned short>(each->events)));
      ready += each->revents != 0 ? 1 : 0;
    }
    return ready > 0;
  };
  const Lock lock;
  wait_until(look, patience_for(timeout, count > 0));
  return ready;
}

BEAGLE_STAND_IN(int, poll, pollfd* list, nfds_t count, int milliseconds) {
  const timespec timeout{milliseconds / 1000, milliseconds % 1000 * 1'000'000L};
  return own_ppoll(list, count, milliseconds < 0 ? nullptr : &timeout, nullptr);
}

BEAGLE_STAND_IN(int, __poll_chk, pollfd* list, nfds_t count, int milliseconds, std::size_t /*room*/) {
  return own_poll(list, count, milliseconds);
}

BEAGLE_STAND_IN(int, pselect, int count, fd_set* reading, fd_set* writing, fd_set* odd,
                const timespec* timeout, const void* mask) {
  if (timespec left = timeout != nullptr ? *timeout : timespec{}; !client::is_on()) {
    const std::uintptr_t mask_and_size[] = {runtime::address_of(mask), kMaskSize};
    return int_for_libc(
        sys(SYS_pselect6, count, reading, writing, odd, timeout != nullptr ? &left : nullptr, mask_and_size));
  }
  fd_set* const sets[] = {reading, writing, odd};
  constexpr unsigned kEventsBySet[] = {POLLIN | POLLHUP | POLLERR, POLLOUT | POLLERR, POLLPRI};
  count = smaller(count, FD_SETSIZE);
  // Until the last look, the sets stay as they were given.
  const auto look = [&](bool answers) {
    int ready = 0;
    for (int set = 0; set < 3; ++set) {
      for (int fd = 0; sets[set] != nullptr && fd < count; ++fd) {
        if (!FD_ISSET(fd, sets[set])) continue;
        const bool is_ready = (events_of(fd, kEventsBySet[set]) & kEventsBySet[set]) != 0;
        ready += is_ready ? 1 : 0;
        if (answers && !is_ready) FD_CLR(fd, sets[set]);
      }
    }
    return ready;
  };
  const Lock lock;
  wait_until([&] { return look(false) > 0; }, patience_for(timeout, count > 0));
  return look(true);
}

BEAGLE_STAND_IN(int, select, int count, fd_set* reading, fd_set* writing, fd_set* odd, timeval* timeout) {
  const timespec given = timeout != nullptr ? timespec{timeout->tv_sec, timeout->tv_usec * 1000} : timespec{};
  const int ready = own_pselect(count, reading, writing, odd, timeout != nullptr ? &given : nullptr, nullptr);
  if (ready == 0 && timeout != nullptr) *timeout = {};
  return ready;
}

}  // namespace beagle::network
