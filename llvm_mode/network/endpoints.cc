#include "llvm_mode/network/endpoints.h"

#include <fcntl.h>
#include <poll.h>

#include "llvm_mode/network/client.h"
#include "llvm_mode/network/stand_in.h"
#include "llvm_mode/network/waiting.h"

namespace beagle::network {
namespace {

constexpr int kMaxEndpoints = 256;

Endpoint* by_descriptor[kMaxDescriptors];
Endpoint endpoints[kMaxEndpoints];
/// Apart from the rest, since a rewound run pays for each page that it writes.
std::uint8_t buffers[kMaxEndpoints][Endpoint::kChannelSize];

}  // namespace

std::uint8_t* Endpoint::buffer() const { return buffers[this - endpoints]; }

unsigned Endpoint::events() const {
  constexpr unsigned kReadable = POLLIN | POLLRDNORM;
  constexpr unsigned kWritable = POLLOUT | POLLWRNORM;
  switch (kind) {
    case Kind::kSocket:
    case Kind::kConnection:
      return (client::has_news_for(*this) ? kReadable : 0) | (listening ? 0 : kWritable) |
             (client::has_hung_up_on(*this) ? POLLRDHUP : 0U);
    case Kind::kChannel:
      if (peer == nullptr) return kReadable | POLLHUP;
      return (count > 0 ? kReadable : 0) | (peer->count < kChannelSize ? kWritable : 0);
    case Kind::kCounter:
      return (count > 0 ? kReadable : 0) | kWritable;
    case Kind::kEpoll:
      return has_events(*this) ? kReadable : 0;
    default:
      return 0;
  }
}

Endpoint* find(int fd) {
  return fd >= 0 && fd < kMaxDescriptors ? __atomic_load_n(&by_descriptor[fd], __ATOMIC_RELAXED) : nullptr;
}

long open_endpoint(Endpoint::Kind kind, int flags) {
  Endpoint* spare = endpoints;
  while (spare != endpoints + kMaxEndpoints && spare->users > 0) ++spare;
  if (spare == endpoints + kMaxEndpoints) return -ENFILE;
  const long fd = sys(SYS_openat, AT_FDCWD, "/dev/null", O_RDWR | (flags & O_CLOEXEC));
  if (failed(fd)) return fd;
  if (fd >= kMaxDescriptors) {
    sys(SYS_close, fd);
    return -EMFILE;
  }
  note_closed(static_cast<int>(fd));  // libc may have closed it by itself.
  runtime::zero_bytes(spare, sizeof *spare);
  spare->kind = kind;
  spare->nonblocking = (flags & O_NONBLOCK) != 0;
  spare->users = 1;
  by_descriptor[fd] = spare;
  return fd;
}

void note_duplicate(int fd, int copy) {
  if (copy == fd || copy < 0 || copy >= kMaxDescriptors) return;
  note_closed(copy);
  by_descriptor[copy] = find(fd);
  if (by_descriptor[copy] != nullptr) ++by_descriptor[copy]->users;
}

void note_closed(int fd) {
  Endpoint* const endpoint = find(fd);
  if (endpoint == nullptr) return;
  by_descriptor[fd] = nullptr;
  forget_interests(fd, --endpoint->users == 0 ? endpoint : nullptr);
  if (endpoint->users > 0) return;
  client::forget(*endpoint);
  if (endpoint->peer == nullptr) return;
  endpoint->peer->peer = nullptr;
  announce(*endpoint->peer);
}

unsigned events_of(int fd, unsigned wanted) {
  if (const Endpoint* const endpoint = find(fd)) return endpoint->events() & (wanted | POLLHUP);
  pollfd real{fd, static_cast<short>(wanted), 0};
  const timespec instant{};
  return sys(SYS_ppoll, &real, 1, &instant, nullptr, 0) > 0 ? static_cast<unsigned short>(real.revents) : 0U;
}

}  // namespace beagle::network
