// The baseline of servers.sh: for each input it starts the server, talks to it over loopback, and kills it.
// It collects no coverage and hardly waits for a reply, so a fuzzer that works this way would be slower.
//
//   restart tcp|udp PORT SECONDS FOLDER SERVER ARGUMENT...     prints the runs a second

#include <netinet/in.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <iostream>
#include <thread>

#include "base/error.h"
#include "base/files.h"
#include "base/unique_fd.h"
#include "engine/mutation/messages.h"

namespace beagle {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

class Server {
 public:
  explicit Server(char** command) {
    if (::posix_spawn(&pid_, command[0], nullptr, nullptr, command, environ) != 0)
      throw std::runtime_error{"The server cannot be started."};
  }
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() {
    ::kill(pid_, SIGKILL);
    ::waitpid(pid_, nullptr, 0);
  }

 private:
  pid_t pid_ = 0;
};

/// Gives false if nobody was there to take it.
bool say(const UniqueFd& socket, ByteView message) {
  std::array<char, 65536> reply{};
  pollfd readable{socket.get(), POLLIN, 0};
  return ::send(socket.get(), message.data(), message.size(), MSG_NOSIGNAL) >= 0 &&
         (::poll(&readable, 1, 1) == 0 || ::recv(socket.get(), reply.data(), reply.size(), 0) >= 0);
}

void converse(int type, const sockaddr_in& address, std::span<const ByteView> messages) {
  for (const auto end = Clock::now() + 2s; Clock::now() < end; std::this_thread::sleep_for(100us)) {
    const UniqueFd socket{check(::socket(AF_INET, type | SOCK_CLOEXEC, 0), "make a socket")};
    if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) continue;
    if (!say(socket, messages.front()) && type == SOCK_DGRAM) continue;
    for (const ByteView message : messages.subspan(1)) say(socket, message);
    return;
  }
  throw std::runtime_error{"The server does not listen."};
}

}  // namespace
}  // namespace beagle

int main(int argc, char** argv) try {
  using namespace beagle;
  if (argc < 6) throw std::runtime_error{"Usage: restart tcp|udp PORT SECONDS FOLDER SERVER ARGUMENT..."};
  const int type = std::string_view{argv[1]} == "udp" ? SOCK_DGRAM : SOCK_STREAM;
  const auto port = static_cast<std::uint16_t>(std::stoi(argv[2]));
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  const std::chrono::seconds length{std::stoi(argv[3])};
  std::vector<Bytes> inputs;
  for (const auto& entry : std::filesystem::directory_iterator{argv[4]}) {
    if (entry.is_regular_file()) inputs.push_back(read_file(entry));
  }
  std::erase_if(inputs, [](const Bytes& input) { return messages_in(input).empty(); });
  if (inputs.empty()) throw std::runtime_error{"The folder has no messages."};

  std::size_t runs = 0;
  for (const auto end = Clock::now() + length; Clock::now() < end; ++runs) {
    const Server server{argv + 5};
    converse(type, address, messages_in(inputs[runs % inputs.size()]));
  }
  std::cout << runs / static_cast<std::size_t>(length.count()) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
