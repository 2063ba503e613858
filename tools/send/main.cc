// afl-send: an input's messages, to a server that is really running.

#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cstring>
#include <thread>

#include "base/text.h"
#include "base/unique_fd.h"
#include "engine/execution/heads.h"
#include "engine/mutation/messages.h"
#include "tools/cli/command.h"
#include "tools/cli/inputs.h"
#include "tools/cli/options.h"
#include "tools/cli/terminal.h"

namespace beagle {
namespace {

using namespace std::chrono_literals;
using Value = const OptionValue&;

constexpr int kServerGone = 2;

struct Address {
  int type = SOCK_STREAM;
  sockaddr_storage place{};
  socklen_t size = 0;
};

Address address_from(Value value) {
  const std::string& text = value.text();
  Address address{text.starts_with("udp:") ? SOCK_DGRAM : SOCK_STREAM};
  if (sockaddr_un local{AF_UNIX, {}}; text.starts_with("unix:") && text.size() - 5 < sizeof local.sun_path) {
    text.copy(local.sun_path, text.size(), 5);
    std::memcpy(&address.place, &local, address.size = sizeof local);
    return address;
  }
  const std::size_t colon = text.rfind(':');
  if ((!text.starts_with("tcp:") && !text.starts_with("udp:")) || colon <= 4)
    throw value.invalid("tcp:HOST:PORT, udp:HOST:PORT or unix:PATH", "For example tcp:127.0.0.1:8080.");
  std::string host = text.substr(4, colon - 4);
  std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
  static_cast<void>(OptionValue{"The port", text.substr(colon + 1)}.integer(1, UINT16_MAX));
  addrinfo hints{};
  hints.ai_socktype = address.type;
  addrinfo* found = nullptr;
  if (const int error = ::getaddrinfo(host.c_str(), text.c_str() + colon + 1, &hints, &found); error != 0)
    throw UserError{{"Cannot find the host " + quote(host) + ".", ::gai_strerror(error), "Check its name."}};
  const std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)> owner{found, ::freeaddrinfo};
  std::memcpy(&address.place, found->ai_addr, address.size = found->ai_addrlen);
  return address;
}

/// Closed, with errno set, if it is refused.
UniqueFd connect_to(const Address& address) {
  UniqueFd socket{check(::socket(address.place.ss_family, address.type | SOCK_CLOEXEC, 0), "make a socket")};
  if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address.place), address.size) == 0)
    return socket;
  const int error = errno;
  socket.reset();
  errno = error;
  return socket;
}

void tell(const char* speaker, ByteView bytes) {
  show(STDOUT_FILENO, speaker + printable(as_text(bytes)) + "\n");
}

/// Shows the reply, or as much of it as comes soon. Gives false if the server has hung up.
bool listen_to(const UniqueFd& socket, const Address& address, std::chrono::milliseconds patience) {
  constexpr int kMostReads = 64;
  std::array<std::uint8_t, 65536> reply{};
  pollfd readable{socket.get(), POLLIN, 0};
  for (int reads = 0; reads < kMostReads; ++reads) {
    const auto wait = static_cast<int>((reads == 0 ? patience : patience / 20).count());
    if (check(::poll(&readable, 1, wait), "wait for the server") == 0) break;
    const ssize_t size = ::recv(socket.get(), reply.data(), reply.size(), 0);
    if (size < 0 || (size == 0 && address.type == SOCK_STREAM)) return false;
    tell("< ", ByteView{reply}.first(static_cast<std::size_t>(size)));
  }
  return true;
}

int send_messages(std::span<const std::string> arguments) {
  std::filesystem::path file;
  std::string named;
  Address address;
  std::chrono::milliseconds patience = 200ms;
  const CommandTable table{
      .name = "afl-send",
      .synopsis = "-i FILE --to ADDRESS [OPTION]...",
      .summary =
          "Sends an input of afl-fuzz --network to a running server of your own, and shows the conversation. "
          "It exits with 2 if the server is gone afterwards.",
      .groups = {{"What and where",
                  {{.name = "-i",
                    .value = "FILE",
                    .help = "the messages",
                    .apply = [&](Value v) { file = v.text(); },
                    .required = true},
                   {.name = "--to",
                    .value = "ADDRESS",
                    .help = "tcp:HOST:PORT, udp:HOST:PORT or unix:PATH",
                    .apply =
                        [&](Value v) {
                          named = v.text();
                          address = address_from(v);
                        },
                    .required = true},
                   {"-t", "MS", "how long to wait for each reply (default: 200)",
                    [&](Value v) { patience = v.timeout(); }}}}},
      .example = "afl-send -i out/bugs/ID/input --to tcp:127.0.0.1:8080",
  };
  const ParsedArguments parsed = parse_arguments(table, arguments);
  if (parsed.reply) {
    show(STDOUT_FILENO, *parsed.reply);
    return 0;
  }
  if (!parsed.operands.empty())
    throw UserError{{"afl-send starts no program.", "", "Start the server yourself, and name it with --to."}};

  const Bytes test = read_input(file);
  UniqueFd socket = connect_to(address);
  if (!socket) throw system_failure("connect to " + quote(named));
  // A server may greet first.
  bool open = address.type == SOCK_DGRAM || listen_to(socket, address, patience / 4);
  for (const ByteView message : messages_in(input_of(test))) {
    if (!open && !(socket = connect_to(address))) break;
    tell("> ", message);
    open = ::send(socket.get(), message.data(), message.size(), MSG_NOSIGNAL) >= 0 &&
           listen_to(socket, address, patience);
  }
  if (open && address.type == SOCK_STREAM && ::shutdown(socket.get(), SHUT_WR) == 0)
    listen_to(socket, address, patience);

  // A sanitizer's report takes a while. Only a datagram shows whether a port of that kind is still open.
  std::this_thread::sleep_for(patience);
  socket = connect_to(address);
  if (socket && (address.type == SOCK_STREAM ||
                 (::send(socket.get(), "", 0, 0) == 0 && listen_to(socket, address, patience))))
    return 0;
  show(STDOUT_FILENO, "The server at " + printable(named) + " is gone.\n");
  return kServerGone;
}

}  // namespace
}  // namespace beagle

int main(int argc, char** argv) { return beagle::run_command("afl-send", argc, argv, beagle::send_messages); }
