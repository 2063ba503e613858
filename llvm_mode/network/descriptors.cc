// Closing, duplicating and setting up descriptors, and making those that are no sockets.

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/timerfd.h>

#include "llvm_mode/network/client.h"
#include "llvm_mode/network/stand_in.h"
#include "llvm_mode/network/waiting.h"

namespace beagle::network {
namespace {

using Kind = Endpoint::Kind;

int duplicated(int fd, long copy) {
  if (failed(copy) || (find(fd) == nullptr && find(static_cast<int>(copy)) == nullptr))
    return int_for_libc(copy);
  const Lock lock;
  note_duplicate(fd, static_cast<int>(copy));
  return static_cast<int>(copy);
}

/// One that is made for a message is real, since it is most often for another process.
bool emulates_channels() {
  const Lock lock;
  return client::is_on() && !client::has_been_heard();
}

int open_channel(int* ends, int flags) {
  const Lock lock;
  const long first = open_endpoint(Kind::kChannel, flags);
  const long second = failed(first) ? first : open_endpoint(Kind::kChannel, flags);
  if (failed(second)) return int_for_libc(second);
  ends[0] = static_cast<int>(first);
  ends[1] = static_cast<int>(second);
  for (int end = 0; end < 2; ++end) {
    find(ends[end])->peer = find(ends[1 - end]);
    find(ends[end])->family = AF_UNIX;
    find(ends[end])->type = SOCK_STREAM;
  }
  return 0;
}

template <typename... Arguments>
int open_silent(int flags, long call, Arguments... arguments) {
  const Lock lock;
  return int_for_libc(client::is_on() ? open_endpoint(Kind::kSilent, flags) : sys(call, arguments...));
}

}  // namespace

BEAGLE_STAND_IN(int, close, int fd) {
  if (client::is_own(fd)) return 0;
  if (find(fd) != nullptr) {
    const Lock lock;
    note_closed(fd);
  }
  return int_for_libc(sys(SYS_close, fd));
}

BEAGLE_STAND_IN(int, close_range, unsigned first, unsigned last, int flags) {
  for (; flags == 0 && client::is_on() && first <= last && first < kMaxDescriptors; ++first) {
    own_close(static_cast<int>(first));
    if (first == last) return 0;
  }
  return int_for_libc(sys(SYS_close_range, first, last, flags));
}

BEAGLE_STAND_IN(void, closefrom, int first) {
  own_close_range(first < 0 ? 0 : static_cast<unsigned>(first), ~0U, 0);
}

BEAGLE_STAND_IN(int, dup, int fd) { return duplicated(fd, sys(SYS_dup, fd)); }

BEAGLE_STAND_IN(int, dup3, int fd, int copy, int flags) {
  return duplicated(fd, sys(SYS_dup3, fd, copy, flags));
}

BEAGLE_STAND_IN(int, dup2, int fd, int copy) {
  if (fd != copy) return own_dup3(fd, copy, 0);
  return for_libc(sys(SYS_fcntl, fd, F_GETFD)) < 0 ? -1 : fd;
}

// These take a third argument where a variadic function would find it.

BEAGLE_STAND_IN(int, fcntl64, int fd, int command, long argument) {
  if (command == F_DUPFD || command == F_DUPFD_CLOEXEC)
    return duplicated(fd, sys(SYS_fcntl, fd, command, argument));
  Endpoint* const endpoint = find(fd);
  if (endpoint == nullptr || command == F_GETFD || command == F_SETFD)
    return int_for_libc(sys(SYS_fcntl, fd, command, argument));
  if (command == F_SETFL) endpoint->nonblocking = (argument & O_NONBLOCK) != 0;
  return command == F_GETFL ? O_RDWR | (endpoint->nonblocking ? O_NONBLOCK : 0) : 0;
}

BEAGLE_STAND_IN(int, fcntl, int fd, int command, long argument) { return own_fcntl64(fd, command, argument); }

BEAGLE_STAND_IN(int, ioctl, int fd, unsigned request, int* argument) {
  Endpoint* const endpoint = find(fd);
  if (endpoint == nullptr || request == FIOCLEX || request == FIONCLEX)
    return int_for_libc(sys(SYS_ioctl, fd, request, argument));
  const Lock lock;
  if (request == FIONBIO) {
    endpoint->nonblocking = *argument != 0;
  } else if (request == FIONREAD) {
    *argument = static_cast<int>(endpoint->kind == Kind::kChannel ? endpoint->count
                                                                  : client::message_for(*endpoint).iov_len);
  } else {
    return int_for_libc(-ENOTTY);
  }
  return 0;
}

BEAGLE_STAND_IN(int, pipe2, int* ends, int flags) {
  return emulates_channels() ? open_channel(ends, flags) : int_for_libc(sys(SYS_pipe2, ends, flags));
}

BEAGLE_STAND_IN(int, pipe, int* ends) { return own_pipe2(ends, 0); }

BEAGLE_STAND_IN(int, socketpair, int family, int type, int protocol, int* ends) {
  return emulates_channels() ? open_channel(ends, type)
                             : int_for_libc(sys(SYS_socketpair, family, type, protocol, ends));
}

BEAGLE_STAND_IN(int, eventfd, unsigned count, int flags) {
  if (!client::is_on()) return int_for_libc(sys(SYS_eventfd2, count, flags));
  const Lock lock;
  const int fd = int_for_libc(open_endpoint(Kind::kCounter, flags));
  if (Endpoint* const counter = find(fd)) {
    counter->count = count;
    counter->is_semaphore = (flags & EFD_SEMAPHORE) != 0;
  }
  return fd;
}

BEAGLE_STAND_IN(int, timerfd_create, int clock, int flags) {
  return open_silent(flags, SYS_timerfd_create, clock, flags);
}

BEAGLE_STAND_IN(int, timerfd_settime, int fd, int flags, const void* wanted, itimerspec* before) {
  if (find(fd) == nullptr) return int_for_libc(sys(SYS_timerfd_settime, fd, flags, wanted, before));
  if (before != nullptr) *before = {};
  return 0;
}

BEAGLE_STAND_IN(int, signalfd, int fd, const void* signals, int flags) {
  return find(fd) != nullptr ? fd
                             : open_silent(flags, SYS_signalfd4, fd, signals, sizeof(std::uint64_t), flags);
}

BEAGLE_STAND_IN(int, inotify_init1, int flags) { return open_silent(flags, SYS_inotify_init1, flags); }

BEAGLE_STAND_IN(int, inotify_init, void) { return own_inotify_init1(0); }

BEAGLE_STAND_IN(int, inotify_add_watch, int fd, const char* path, std::uint32_t mask) {
  Endpoint* const endpoint = find(fd);
  return endpoint != nullptr ? static_cast<int>(++endpoint->count)
                             : int_for_libc(sys(SYS_inotify_add_watch, fd, path, mask));
}

BEAGLE_STAND_IN(int, inotify_rm_watch, int fd, int watch) {
  return find(fd) != nullptr ? 0 : int_for_libc(sys(SYS_inotify_rm_watch, fd, watch));
}

}  // namespace beagle::network
