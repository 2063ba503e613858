#include <poll.h>
#include <sys/epoll.h>

#include "llvm_mode/network/client.h"
#include "llvm_mode/network/stand_in.h"
#include "llvm_mode/network/waiting.h"

namespace beagle::network {
namespace {

/// One descriptor in one epoll instance.
struct Interest {
  const Endpoint* epoll;
  int fd;
  std::uint32_t events;
  std::uint64_t data;
  /// It has been told of since it was set; and Endpoint::arrivals at that time.
  bool told;
  std::uint32_t arrivals;

  /// poll() and epoll give their events the same numbers.
  [[nodiscard]] unsigned due() const {
    const Endpoint* const endpoint = find(fd);
    if (told && ((events & EPOLLONESHOT) != 0 ||
                 ((events & EPOLLET) != 0 && endpoint != nullptr && endpoint->arrivals == arrivals)))
      return 0;
    return events_of(fd, events & UINT16_MAX) & ~unsigned{POLLNVAL};
  }
};

constexpr int kMaxInterests = 1024;
Interest interests[kMaxInterests];
int interest_count;

}  // namespace

bool has_events(const Endpoint& epoll) {
  for (int index = 0; index < interest_count; ++index) {
    if (interests[index].epoll == &epoll && interests[index].due() != 0) return true;
  }
  return false;
}

void forget_interests(int fd, const Endpoint* closed) {
  for (int index = interest_count; index-- > 0;) {
    if (interests[index].fd == fd || interests[index].epoll == closed)
      interests[index] = interests[--interest_count];
  }
}

BEAGLE_STAND_IN(int, epoll_create1, int flags) {
  const Lock lock;
  return int_for_libc(client::is_on() ? open_endpoint(Endpoint::Kind::kEpoll, flags)
                                      : sys(SYS_epoll_create1, flags));
}

BEAGLE_STAND_IN(int, epoll_create, int /*size*/) { return own_epoll_create1(0); }

BEAGLE_STAND_IN(int, epoll_ctl, int epoll_fd, int operation, int fd, const epoll_event* event) {
  Endpoint* const epoll = find(epoll_fd);
  if (epoll == nullptr) return int_for_libc(sys(SYS_epoll_ctl, epoll_fd, operation, fd, event));
  if (epoll->kind != Endpoint::Kind::kEpoll || find(fd) == epoll) return int_for_libc(-EINVAL);
  const Lock lock;
  int index = 0;
  while (index < interest_count && (interests[index].epoll != epoll || interests[index].fd != fd)) ++index;
  // A real descriptor's end is not noted, so its number may come again.
  if (operation == EPOLL_CTL_ADD && index < interest_count && find(fd) != nullptr)
    return int_for_libc(-EEXIST);
  if (operation != EPOLL_CTL_ADD && index == interest_count) return int_for_libc(-ENOENT);
  if (index == kMaxInterests) return int_for_libc(-ENOSPC);
  if (operation == EPOLL_CTL_DEL) {
    interests[index] = interests[--interest_count];
    return 0;
  }
  if (index == interest_count) ++interest_count;
  interests[index] = {epoll, fd, event->events, event->data.u64, false, 0};
  announce(*epoll);
  return 0;
}

BEAGLE_STAND_IN(int, epoll_pwait, int epoll_fd, epoll_event* events, int most, int milliseconds,
                const void* mask) {
  const Endpoint* const epoll = find(epoll_fd);
  if (epoll == nullptr)
    return int_for_libc(
        sys(SYS_epoll_pwait, epoll_fd, events, most, milliseconds, mask, sizeof(std::uint64_t)));
  const Lock lock;
  wait_until([&] { return has_events(*epoll); }, milliseconds < 0    ? Patience::kForever
                                                 : milliseconds == 0 ? Patience::kNone
                                                                     : Patience::kTimeout);
  int count = 0;
  for (int index = 0; index < interest_count && count < most; ++index) {
    Interest& interest = interests[index];
    const unsigned due = interest.epoll == epoll ? interest.due() : 0;
    if (due == 0) continue;
    events[count].events = due;
    events[count++].data.u64 = interest.data;
    interest.told = true;
    if (const Endpoint* const endpoint = find(interest.fd)) interest.arrivals = endpoint->arrivals;
  }
  return count;
}

BEAGLE_STAND_IN(int, epoll_wait, int epoll_fd, epoll_event* events, int most, int milliseconds) {
  return own_epoll_pwait(epoll_fd, events, most, milliseconds, nullptr);
}

}  // namespace beagle::network
