// The read and write families, and the recv and send ones.

#include <poll.h>

#include <cstdio>

#include "llvm_mode/network/addresses.h"
#include "llvm_mode/network/client.h"
#include "llvm_mode/network/waiting.h"

extern "C" {
[[noreturn]] void __chk_fail();
FILE* _IO_fdopen(int fd, const char* mode);
}

namespace beagle::network {
namespace {

using Kind = Endpoint::Kind;

std::size_t scatter(iovec source, const msghdr& header) {
  std::size_t done = 0;
  for (std::size_t index = 0; index < header.msg_iovlen; ++index) {
    const std::size_t size = smaller(header.msg_iov[index].iov_len, source.iov_len - done);
    copy_bytes(header.msg_iov[index].iov_base, static_cast<const std::uint8_t*>(source.iov_base) + done,
               size);
    done += size;
  }
  return done;
}

bool await(const Endpoint& endpoint, unsigned events, int flags) {
  const bool at_once = endpoint.nonblocking || (flags & MSG_DONTWAIT) != 0;
  return wait_until([&] { return (endpoint.events() & (events | POLLHUP)) != 0; },
                    at_once ? Patience::kNone : Patience::kForever);
}

long take_message(Endpoint& socket, msghdr& header, int flags) {
  const iovec message = client::message_for(socket);
  const std::size_t size = scatter(message, header);
  const bool is_whole = socket.type != SOCK_STREAM;
  if (is_whole && size < message.iov_len) header.msg_flags = MSG_TRUNC;
  if ((flags & MSG_PEEK) == 0) client::consume(is_whole ? message.iov_len : size);
  give_loopback_address(socket, kClientPort, header.msg_name, &header.msg_namelen);
  return static_cast<long>(is_whole && (flags & MSG_TRUNC) != 0 ? message.iov_len : size);
}

long take_from_channel(Endpoint& channel, const msghdr& header) {
  std::uint8_t* const buffer = channel.buffer();
  const std::size_t size = scatter({buffer, channel.count}, header);
  if (channel.count == Endpoint::kChannelSize && channel.peer != nullptr) announce(*channel.peer);
  channel.count -= size;
  for (std::size_t at = 0; at < channel.count; ++at) buffer[at] = buffer[at + size];
  return static_cast<long>(size);
}

long take(Endpoint& endpoint, msghdr& header, int flags) {
  if (endpoint.kind == Kind::kSocket && endpoint.type != SOCK_DGRAM) return -ENOTCONN;
  if ((flags & (MSG_ERRQUEUE | MSG_OOB)) != 0 || !await(endpoint, POLLIN, flags)) return -EAGAIN;
  header.msg_controllen = 0;
  header.msg_flags = 0;
  if (endpoint.kind == Kind::kChannel) return take_from_channel(endpoint, header);
  if (endpoint.kind != Kind::kCounter) return take_message(endpoint, header, flags);
  std::uint64_t taken = endpoint.is_semaphore ? 1 : endpoint.count;
  endpoint.count -= taken;
  return static_cast<long>(scatter({&taken, sizeof taken}, header));
}

long give(Endpoint& endpoint, const msghdr& header, int flags) {
  if (endpoint.kind == Kind::kSocket && endpoint.type != SOCK_DGRAM) return -ENOTCONN;
  if (endpoint.kind == Kind::kChannel && !await(endpoint, POLLOUT, flags)) return -EAGAIN;
  if (endpoint.kind == Kind::kChannel && endpoint.peer == nullptr) return -EPIPE;
  std::size_t done = 0;
  for (std::size_t index = 0; index < header.msg_iovlen; ++index) {
    iovec piece = header.msg_iov[index];
    if (Endpoint* const peer = endpoint.peer) {
      piece.iov_len = smaller<std::size_t>(piece.iov_len, Endpoint::kChannelSize - peer->count);
      copy_bytes(peer->buffer() + peer->count, piece.iov_base, piece.iov_len);
      peer->count += piece.iov_len;
      announce(*peer);
    } else if (std::uint64_t added = 0; endpoint.kind == Kind::kCounter && piece.iov_len >= sizeof added) {
      copy_bytes(&added, piece.iov_base, sizeof added);
      endpoint.count += added;
      announce(endpoint);
    }
    done += piece.iov_len;
  }
  if (endpoint.kind == Kind::kSocket || endpoint.kind == Kind::kConnection)
    client::hear(header.msg_iov, header.msg_iovlen);
  return static_cast<long>(done);
}

long receive(int fd, msghdr& header, int flags) {
  if (find(fd) == nullptr) return for_libc(sys(SYS_recvmsg, fd, &header, flags));
  const Lock lock;
  return for_libc(find(fd) != nullptr ? take(*find(fd), header, flags) : -EBADF);
}

long send(int fd, const msghdr& header, int flags) {
  if (find(fd) == nullptr) return for_libc(sys(SYS_sendmsg, fd, &header, flags));
  const Lock lock;
  return for_libc(find(fd) != nullptr ? give(*find(fd), header, flags) : -EBADF);
}

msghdr header_for(const iovec* pieces, std::size_t count, const void* address = nullptr, socklen_t size = 0) {
  return {const_cast<void*>(address), size, const_cast<iovec*>(pieces), count, nullptr, 0, 0};
}

int descriptor_in(void* cookie) { return static_cast<int>(runtime::address_of(cookie)); }

}  // namespace

BEAGLE_STAND_IN(long, recvmsg, int fd, msghdr* header, int flags) { return receive(fd, *header, flags); }

BEAGLE_STAND_IN(long, recvfrom, int fd, void* buffer, std::size_t size, int flags, void* address,
                socklen_t* room) {
  std::size_t done = 0;
  for (;;) {
    const iovec piece{static_cast<std::uint8_t*>(buffer) + done, size - done};
    msghdr header = header_for(&piece, 1, room != nullptr ? address : nullptr, room != nullptr ? *room : 0);
    const long count = receive(fd, header, flags);
    if (count < 0) return done > 0 ? static_cast<long>(done) : count;
    if (room != nullptr) *room = header.msg_namelen;
    done += static_cast<std::size_t>(count);
    const bool wants_more = (flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL && find(fd) != nullptr &&
                            find(fd)->type == SOCK_STREAM;
    if (!wants_more || count == 0 || done == size) return static_cast<long>(done);
  }
}

BEAGLE_STAND_IN(long, recv, int fd, void* buffer, std::size_t size, int flags) {
  return own_recvfrom(fd, buffer, size, flags, nullptr, nullptr);
}

BEAGLE_STAND_IN(int, recvmmsg, int fd, mmsghdr* headers, unsigned count, int flags, const void* /*timeout*/) {
  if (count == 0) return 0;
  const long size = receive(fd, headers->msg_hdr, flags & ~MSG_WAITFORONE);
  if (size >= 0) headers->msg_len = static_cast<unsigned>(size);
  return size < 0 ? -1 : 1;
}

BEAGLE_STAND_IN(long, readv, int fd, const iovec* pieces, int count) {
  if (find(fd) == nullptr) return for_libc(sys(SYS_readv, fd, pieces, count));
  msghdr header = header_for(pieces, static_cast<std::size_t>(count));
  return receive(fd, header, 0);
}

BEAGLE_STAND_IN(long, read, int fd, void* buffer, std::size_t size) {
  return find(fd) == nullptr ? for_libc(sys(SYS_read, fd, buffer, size)) : own_recv(fd, buffer, size, 0);
}

// What _FORTIFY_SOURCE makes of those. libc's own would go straight to the kernel.

BEAGLE_STAND_IN(long, __read_chk, int fd, void* buffer, std::size_t size, std::size_t room) {
  if (size > room) __chk_fail();
  return own_read(fd, buffer, size);
}

BEAGLE_STAND_IN(long, __recvfrom_chk, int fd, void* buffer, std::size_t size, std::size_t room, int flags,
                void* address, socklen_t* address_room) {
  if (size > room) __chk_fail();
  return own_recvfrom(fd, buffer, size, flags, address, address_room);
}

BEAGLE_STAND_IN(long, __recv_chk, int fd, void* buffer, std::size_t size, std::size_t room, int flags) {
  return own___recvfrom_chk(fd, buffer, size, room, flags, nullptr, nullptr);
}

BEAGLE_STAND_IN(long, sendmsg, int fd, const msghdr* header, int flags) { return send(fd, *header, flags); }

BEAGLE_STAND_IN(long, sendto, int fd, const void* buffer, std::size_t size, int flags, const void* address,
                socklen_t address_size) {
  const iovec piece{const_cast<void*>(buffer), size};
  return send(fd, header_for(&piece, 1, address, address_size), flags);
}

BEAGLE_STAND_IN(long, send, int fd, const void* buffer, std::size_t size, int flags) {
  return own_sendto(fd, buffer, size, flags, nullptr, 0);
}

BEAGLE_STAND_IN(int, sendmmsg, int fd, mmsghdr* headers, unsigned count, int flags) {
  for (unsigned index = 0; index < count; ++index) {
    const long size = send(fd, headers[index].msg_hdr, flags);
    if (size < 0) return index > 0 ? static_cast<int>(index) : -1;
    headers[index].msg_len = static_cast<unsigned>(size);
  }
  return static_cast<int>(count);
}

BEAGLE_STAND_IN(long, writev, int fd, const iovec* pieces, int count) {
  return find(fd) == nullptr ? for_libc(sys(SYS_writev, fd, pieces, count))
                             : send(fd, header_for(pieces, static_cast<std::size_t>(count)), 0);
}

BEAGLE_STAND_IN(long, write, int fd, const void* buffer, std::size_t size) {
  return find(fd) == nullptr ? for_libc(sys(SYS_write, fd, buffer, size)) : own_send(fd, buffer, size, 0);
}

BEAGLE_STAND_IN(int, eventfd_read, int fd, std::uint64_t* value) {
  return own_read(fd, value, sizeof *value) < 0 ? -1 : 0;
}

BEAGLE_STAND_IN(int, eventfd_write, int fd, std::uint64_t value) {
  return own_write(fd, &value, sizeof value) < 0 ? -1 : 0;
}

BEAGLE_STAND_IN(long, sendfile64, int fd, int file, long* offset, std::size_t size) {
  if (find(fd) == nullptr) return for_libc(sys(SYS_sendfile, fd, file, offset, size));
  std::uint8_t piece[16384];
  size = smaller(size, sizeof piece);
  const long count =
      offset != nullptr ? sys(SYS_pread64, file, piece, size, *offset) : sys(SYS_read, file, piece, size);
  if (count <= 0) return for_libc(count);
  if (offset != nullptr) *offset += count;
  return own_write(fd, piece, static_cast<std::size_t>(count));
}

BEAGLE_STAND_IN(long, sendfile, int fd, int file, long* offset, std::size_t size) {
  return own_sendfile64(fd, file, offset, size);
}

/// Programs fall back on read() and write().
BEAGLE_STAND_IN(long, splice, int from, long* from_offset, int to, long* to_offset, std::size_t size,
                unsigned flags) {
  return for_libc(find(from) != nullptr || find(to) != nullptr
                      ? -EINVAL
                      : sys(SYS_splice, from, from_offset, to, to_offset, size, flags));
}

int own_close(int fd) asm("close");

/// An ordinary stream would go straight to the kernel too.
BEAGLE_STAND_IN(FILE*, fdopen, int fd, const char* mode) {
  if (find(fd) == nullptr) return _IO_fdopen(fd, mode);
  FILE* const stream = ::fopencookie(runtime::pointer<void>(static_cast<long>(fd)), mode,
                                     {[](void* cookie, char* buffer, std::size_t size) {
                                        return own_read(descriptor_in(cookie), buffer, size);
                                      },
                                      [](void* cookie, const char* buffer, std::size_t size) {
                                        return own_write(descriptor_in(cookie), buffer, size);
                                      },
                                      [](void*, off64_t*, int) { return int_for_libc(-ESPIPE); },
                                      [](void* cookie) { return own_close(descriptor_in(cookie)); }});
  if (stream != nullptr) stream->_fileno = fd;
  return stream;
}

}  // namespace beagle::network
