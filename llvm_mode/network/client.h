#pragma once

// The one client, which connects, sends the input's messages one by one, and hangs up. It connects again if
// the server closes the connection first. All but is_on() and is_own() need the Lock.

#include <sys/uio.h>

#include "llvm_mode/network/endpoints.h"

namespace beagle::network::client {

/// False in a program that the server has started, which gets the real calls.
[[nodiscard]] bool is_on();
/// A descriptor that the server must not close.
[[nodiscard]] bool is_own(int fd);

// For an idle server.

/// Gives false until the wanted socket is there.
[[nodiscard]] bool find_server();
/// Says that it never came, and exits.
[[noreturn]] void give_up();
/// The server has yet to take what the last step brought, or nothing is left to bring.
[[nodiscard]] bool is_unheeded();
[[nodiscard]] bool is_done();
/// Once it is_done(), this exits.
void step();

// For the server's calls.

/// A connection to accept, a message, or the end.
[[nodiscard]] bool has_news_for(const Endpoint& endpoint);
[[nodiscard]] bool has_hung_up_on(const Endpoint& endpoint);
void accept(Endpoint& connection);
/// What is left of the message.
[[nodiscard]] iovec message_for(const Endpoint& endpoint);
void consume(std::size_t size);
/// Since the last accept().
[[nodiscard]] bool has_been_heard();
void hear(const iovec* pieces, std::size_t count);
void hang_up_on(Endpoint& endpoint);
/// It has been closed.
void forget(const Endpoint& endpoint);

}  // namespace beagle::network::client
