#include "base/coprocess.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <sstream>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;

std::vector<char*> null_terminated(const std::vector<std::string>& words) {
  std::vector<char*> list(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) list[i] = const_cast<char*>(words[i].c_str());
  return list;
}

bool runnable(const fs::path& path) {
  std::error_code error;
  return ::access(path.c_str(), X_OK) == 0 && !fs::is_directory(path, error);
}

}  // namespace

Coprocess::Coprocess(const std::vector<std::string>& command, const std::vector<std::string>& environment) {
  const std::string action = "start " + quote(command.front());
  std::array<int, 2> ends{};
  // Unlike a pipe, a socket can be written to without the risk of SIGPIPE.
  check(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), action);
  socket_.reset(ends[0]);
  const UniqueFd theirs{ends[1]};
  const UniqueFd null_device = open_file("/dev/null", O_WRONLY);
  const std::vector<char*> arguments = null_terminated(command);
  const std::vector<char*> variables = null_terminated(environment);
  id_ = check(::fork(), action);
  if (id_ != 0) return;
  // In a session of its own, Ctrl-C leaves it running for as long as it is needed.
  if (::setsid() >= 0 && ::dup2(theirs.get(), STDIN_FILENO) >= 0 &&
      ::dup2(theirs.get(), STDOUT_FILENO) >= 0 && ::dup2(null_device.get(), STDERR_FILENO) >= 0) {
    ::execve(arguments.front(), arguments.data(), variables.data());
  }
  ::_exit(127);
}

Coprocess::~Coprocess() {
  ::kill(id_, SIGKILL);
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
    if (size <= 0) return std::nullopt;
    unread_.append(buffer.data(), static_cast<std::size_t>(size));
  }
  std::string line = unread_.substr(0, end);
  unread_.erase(0, end + 1);
  return line;
}

std::optional<fs::path> find_program(const std::string& name) {
  if (name.find('/') != std::string::npos)
    return runnable(name) ? std::optional{fs::absolute(name)} : std::nullopt;
  const char* const search_path = std::getenv("PATH");
  std::istringstream folders{search_path != nullptr ? search_path : "/usr/bin:/bin"};
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (const fs::path path = fs::path{folder} / name; runnable(path)) return fs::absolute(path);
  }
  return std::nullopt;
}

}  // namespace beagle
