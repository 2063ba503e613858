#include "base/coprocess.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace beagle {

Coprocess::Coprocess(const std::vector<std::string>& command, const std::vector<std::string>& environment) {
  const std::string action = "start " + quote(command.front());
  std::array<int, 2> ends{};
  // Unlike a pipe, a socket can be written to without the risk of SIGPIPE.
  check(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), action);
  socket_.reset(ends[0]);
  const UniqueFd theirs{ends[1]};
  const UniqueFd null_device = open_file("/dev/null", O_WRONLY);
  id_ = start_process(command, {theirs.get(), theirs.get(), null_device.get()}, environment, SIGKILL);
}

Coprocess::~Coprocess() {
  ::kill(id_, SIGKILL);  // It may not have its group yet.
  ::kill(-id_, SIGKILL);
  retry_on_signal([&] { return ::waitpid(id_, nullptr, 0); });
}

void Coprocess::write(std::string_view text) {
  // If this fails the program has gone, which read_line() tells.
  retry_on_signal([&] { return ::send(socket_.get(), text.data(), text.size(), MSG_NOSIGNAL); });
}

std::optional<std::string> Coprocess::read_line(std::chrono::milliseconds patience) {
  std::size_t end = 0;
  while ((end = unread_.find('\n')) == std::string::npos) {
    pollfd readable{socket_.get(), POLLIN, 0};
    if (retry_on_signal([&] { return ::poll(&readable, 1, static_cast<int>(patience.count())); }) <= 0) {
      return std::nullopt;
    }
    std::array<char, 4096> buffer{};
    const ssize_t size = retry_on_signal([&] { return ::read(socket_.get(), buffer.data(), buffer.size()); });
    ended_ = size <= 0;
    if (ended_) return std::nullopt;
    unread_.append(buffer.data(), static_cast<std::size_t>(size));
  }
  std::string line = unread_.substr(0, end);
  unread_.erase(0, end + 1);
  return line;
}

}  // namespace beagle
