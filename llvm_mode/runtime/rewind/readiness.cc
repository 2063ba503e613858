#include "llvm_mode/runtime/rewind/readiness.h"

#include <poll.h>

#include <cerrno>

#include "llvm_mode/runtime/system.h"

namespace beagle::runtime {
namespace {

short events_of(Files& files, int fd, short wanted) {
  const OpenFile* const file = files.descriptors.find(fd);
  if (file == nullptr) return POLLNVAL;
  if (file->kind != OpenFile::Kind::kReal)
    return static_cast<short>(wanted & (POLLIN | POLLOUT | POLLRDNORM | POLLWRNORM));
  pollfd real{file->real, wanted, 0};
  if (failed(sys(SYS_poll, &real, 1, 0))) give_up();
  return real.revents;
}

/// A timespec or a timeval; null means for ever.
bool is_instant(long timeout) {
  return timeout != 0 && pointer<const long>(timeout)[0] == 0 && pointer<const long>(timeout)[1] == 0;
}

}  // namespace

long poll_files(Files& files, const Call& call) {
  if (call.word(1) > Descriptors::kCapacity) give_up();
  long ready = 0;
  for (pollfd *each = pointer<pollfd>(call[0]), *end = each + call[1]; each != end; ++each) {
    each->revents = each->fd < 0 ? short{0} : events_of(files, each->fd, each->events);
    ready += each->revents != 0 ? 1 : 0;
  }
  if (ready == 0 && !(call.number == SYS_poll ? call.integer(2) == 0 : is_instant(call[2]))) give_up();
  return ready;
}

long select_files(Files& files, const Call& call) {
  constexpr short kEventsBySet[] = {POLLIN | POLLHUP | POLLERR, POLLOUT | POLLERR, POLLPRI};
  constexpr int kWords = Descriptors::kCapacity / 64;
  const int count = call.integer(0);
  if (count < 0 || count > Descriptors::kCapacity) give_up();
  std::uint64_t answers[3][kWords] = {};
  long ready = 0;
  for (int set = 0; set < 3; ++set) {
    for (int fd = 0; fd < count && call[1 + set] != 0; ++fd) {
      if ((pointer<const std::uint64_t>(call[1 + set])[fd / 64] >> fd % 64 & 1) == 0) continue;
      const short events = events_of(files, fd, kEventsBySet[set]);
      if (events == POLLNVAL) return -EBADF;
      if ((events & kEventsBySet[set]) == 0) continue;
      answers[set][fd / 64] |= std::uint64_t{1} << fd % 64;
      ++ready;
    }
  }
  if (ready == 0 && !is_instant(call[4])) give_up();
  for (int set = 0; set < 3; ++set) {
    if (call[1 + set] != 0)
      copy_bytes(pointer(call[1 + set]), answers[set], static_cast<std::size_t>(count + 63) / 64 * 8);
  }
  return ready;
}

}  // namespace beagle::runtime
