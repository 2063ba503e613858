#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include "llvm_mode/network/endpoints.h"
#include "llvm_mode/network/stand_in.h"

namespace beagle::network {

/// In the network's order.
inline constexpr std::uint16_t kClientPort = __builtin_bswap16(40000);

/// As accept(2) does.
inline void give_address(const void* address, socklen_t size, void* result, socklen_t* room) {
  if (result == nullptr || room == nullptr) return;
  copy_bytes(result, address, smaller(size, *room));
  *room = size;
}

inline void give_loopback_address(const Endpoint& socket, std::uint16_t port, void* result, socklen_t* room) {
  if (socket.family == AF_INET) {
    const sockaddr_in address{AF_INET, port, {__builtin_bswap32(INADDR_LOOPBACK)}, {}};
    give_address(&address, sizeof address, result, room);
  } else if (socket.family == AF_INET6) {
    const sockaddr_in6 address{AF_INET6, port, 0, IN6ADDR_LOOPBACK_INIT, 0};
    give_address(&address, sizeof address, result, room);
  } else {
    const sa_family_t unnamed = AF_UNIX;
    give_address(&unnamed, sizeof unnamed, result, room);
  }
}

}  // namespace beagle::network
