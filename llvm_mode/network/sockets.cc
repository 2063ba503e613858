// Making, naming and connecting sockets.

#include <netinet/tcp.h>

#include "llvm_mode/network/addresses.h"
#include "llvm_mode/network/client.h"
#include "llvm_mode/network/waiting.h"

namespace beagle::network {
namespace {

constexpr int kTypeBits = 15;

/// Calls `act` on the endpoint under the Lock; or for a real descriptor, makes the system call.
template <typename Act, typename... Arguments>
int on_socket(Act act, long call, int fd, Arguments... arguments) {
  if (find(fd) == nullptr) return int_for_libc(sys(call, fd, arguments...));
  const Lock lock;
  Endpoint* const endpoint = find(fd);
  return int_for_libc(endpoint != nullptr ? act(*endpoint) : -EBADF);
}

std::uint16_t port_of(const void* address) { return static_cast<const sockaddr_in*>(address)->sin_port; }

}  // namespace

BEAGLE_STAND_IN(int, socket, int family, int type, int protocol) {
  if (!client::is_on()) return int_for_libc(sys(SYS_socket, family, type, protocol));
  if (family != AF_INET && family != AF_INET6 && family != AF_UNIX) return int_for_libc(-EAFNOSUPPORT);
  if ((type & kTypeBits) == SOCK_RAW) return int_for_libc(-EPERM);
  const Lock lock;
  const int fd = int_for_libc(open_endpoint(Endpoint::Kind::kSocket, type));
  if (Endpoint* const socket = find(fd)) {
    socket->family = family;
    socket->type = type & kTypeBits;
  }
  return fd;
}

BEAGLE_STAND_IN(int, bind, int fd, const void* address, socklen_t size) {
  const auto bind = [&](Endpoint& socket) -> long {
    if (socket.address_size != 0 || size < sizeof(sa_family_t)) return -EINVAL;
    socket.address_size = smaller<socklen_t>(size, sizeof socket.address);
    copy_bytes(&socket.address, address, socket.address_size);
    return 0;
  };
  return on_socket(bind, SYS_bind, fd, address, size);
}

BEAGLE_STAND_IN(int, listen, int fd, int backlog) {
  const auto listen = [](Endpoint& socket) -> long {
    socket.listening = socket.type != SOCK_DGRAM;
    return socket.listening ? 0 : -EOPNOTSUPP;
  };
  return on_socket(listen, SYS_listen, fd, backlog);
}

BEAGLE_STAND_IN(int, accept4, int fd, void* address, socklen_t* size, int flags) {
  const auto accept = [&](Endpoint& socket) -> long {
    if (!socket.listening) return -EINVAL;
    if (!wait_until([&] { return client::has_news_for(socket); },
                    socket.nonblocking ? Patience::kNone : Patience::kForever))
      return -EAGAIN;
    const long accepted = open_endpoint(Endpoint::Kind::kConnection, flags);
    if (failed(accepted)) return accepted;
    Endpoint& connection = *find(static_cast<int>(accepted));
    connection.family = socket.family;
    connection.type = socket.type;
    connection.address_size = socket.address_size;
    copy_bytes(&connection.address, &socket.address, sizeof socket.address);
    give_loopback_address(socket, kClientPort, address, size);
    client::accept(connection);
    return accepted;
  };
  return on_socket(accept, SYS_accept4, fd, address, size, flags);
}

BEAGLE_STAND_IN(int, accept, int fd, void* address, socklen_t* size) {
  return own_accept4(fd, address, size, 0);
}

BEAGLE_STAND_IN(int, connect, int fd, const void* address, socklen_t size) {
  const auto connect = [&](Endpoint& socket) -> long {
    if (socket.family == AF_UNIX) return -ENOENT;
    return socket.type == SOCK_DGRAM && port_of(address) == kClientPort ? 0 : -ENETUNREACH;
  };
  return on_socket(connect, SYS_connect, fd, address, size);
}

BEAGLE_STAND_IN(int, shutdown, int fd, int how) {
  // A client hangs up when the server says no more, and then calls again.
  const auto shut = [&](Endpoint& socket) -> long {
    if (socket.kind == Endpoint::Kind::kConnection) client::hang_up_on(socket);
    return 0;
  };
  return on_socket(shut, SYS_shutdown, fd, how);
}

BEAGLE_STAND_IN(int, getsockname, int fd, void* address, socklen_t* size) {
  const auto name = [&](Endpoint& socket) -> long {
    if (socket.address_size != 0 && (socket.kind == Endpoint::Kind::kSocket || socket.family == AF_UNIX)) {
      give_address(&socket.address, socket.address_size, address, size);
    } else {
      give_loopback_address(socket, port_of(&socket.address), address, size);
    }
    return 0;
  };
  return on_socket(name, SYS_getsockname, fd, address, size);
}

BEAGLE_STAND_IN(int, getpeername, int fd, void* address, socklen_t* size) {
  const auto name = [&](Endpoint& socket) -> long {
    if (socket.kind == Endpoint::Kind::kSocket) return -ENOTCONN;
    give_loopback_address(socket, kClientPort, address, size);
    return 0;
  };
  return on_socket(name, SYS_getpeername, fd, address, size);
}

BEAGLE_STAND_IN(int, setsockopt, int fd, int level, int name, const void* value, socklen_t size) {
  return on_socket([](Endpoint&) { return 0L; }, SYS_setsockopt, fd, level, name, value, size);
}

BEAGLE_STAND_IN(int, getsockopt, int fd, int level, int name, void* value, socklen_t* size) {
  const auto get = [&](Endpoint& socket) -> long {
    constexpr int kBufferSize = 212992;
    runtime::zero_bytes(value, *size);
    int answer = 0;
    if (level == SOL_SOCKET) {
      answer = name == SO_TYPE                          ? socket.type
               : name == SO_DOMAIN                      ? socket.family
               : name == SO_ACCEPTCONN                  ? int{socket.listening}
               : name == SO_SNDBUF || name == SO_RCVBUF ? kBufferSize
                                                        : 0;
    } else if (level == IPPROTO_TCP && name == TCP_INFO) {
      answer = client::has_hung_up_on(socket) ? TCP_CLOSE_WAIT : TCP_ESTABLISHED;
    }
    copy_bytes(value, &answer, smaller<std::size_t>(*size, sizeof answer));
    return 0;
  };
  return on_socket(get, SYS_getsockopt, fd, level, name, value, size);
}

}  // namespace beagle::network
