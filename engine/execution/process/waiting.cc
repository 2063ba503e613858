#include "engine/execution/process/waiting.h"

#include <sys/syscall.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <vector>

#include "base/text.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;

struct Call {
  long number;
  const char* name;
  enum class Awaits { kConnection, kDescriptor, kSeveral, kOtherEnd } awaits;
  /// Which argument is the descriptor, or says how many there are.
  std::size_t argument = 0;
};

using enum Call::Awaits;

constexpr Call kCalls[] = {
    {SYS_accept, "accept", kConnection},
    {SYS_accept4, "accept", kConnection},
    {SYS_connect, "connect", kDescriptor},
    {SYS_read, "read", kDescriptor},
    {SYS_readv, "readv", kDescriptor},
    {SYS_recvfrom, "recv", kDescriptor},
    {SYS_recvmsg, "recvmsg", kDescriptor},
    {SYS_recvmmsg, "recvmmsg", kDescriptor},
    {SYS_write, "write", kDescriptor},
    {SYS_ppoll, "poll", kSeveral, 1},
    {SYS_pselect6, "select", kSeveral},
    {SYS_epoll_pwait, "epoll_wait", kSeveral, 2},
    {SYS_openat, "open", kOtherEnd},
#ifdef SYS_poll
    {SYS_poll, "poll", kSeveral, 1},
    {SYS_select, "select", kSeveral},
    {SYS_epoll_wait, "epoll_wait", kSeveral, 2},
#endif
};

/// Nothing for a file, which is slow at worst.
std::optional<std::string> describe_descriptor(const fs::path& task, unsigned long fd) {
  const fs::path link = task / "fd" / std::to_string(fd);
  std::error_code error;
  const fs::file_type type = fs::status(link, error).type();
  const std::string name = fs::read_symlink(link, error);
  if (type == fs::file_type::socket) return "a socket";
  if (type == fs::file_type::fifo) return name.starts_with('/') ? "the pipe " + quote(name) : "a pipe";
  if (type == fs::file_type::character) return "the terminal or device " + quote(name);
  return std::nullopt;
}

std::optional<std::string> reason_of(const fs::path& task) {
  // NUMBER 0xFIRST 0xSECOND ..., or "running".
  std::ifstream file{task / "syscall"};
  long number = 0;
  std::array<unsigned long, 3> arguments{};
  if (!(file >> number >> std::hex >> arguments[0] >> arguments[1] >> arguments[2])) return std::nullopt;
  for (const Call& call : kCalls) {
    if (call.number != number) continue;
    const std::string in_call = format("in %s() ", call.name);
    const unsigned long argument = arguments.at(call.argument);
    if (call.awaits == kConnection) return in_call + "for a connection to its socket";
    // With no descriptors, these calls are a way to sleep.
    if (call.awaits == kSeveral && argument != 0) return in_call + "for a socket, a pipe or a terminal";
    if (call.awaits == kDescriptor) {
      if (const auto what = describe_descriptor(task, argument)) return in_call + "on " + *what;
    }
    std::string place;
    if (call.awaits == kOtherEnd && std::ifstream{task / "wchan"} >> place &&
        (place == "wait_for_partner" || place == "fifo_open")) {
      return in_call + "for the other end of a named pipe";
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> find_waiting(pid_t process) {
  constexpr std::size_t kMostProcesses = 64;
  std::optional<std::string> found;
  std::vector<pid_t> family{process};
  for (std::size_t next = 0; next < family.size() && next < kMostProcesses; ++next) {
    std::error_code error;
    for (fs::directory_iterator task{format("/proc/%d/task", family[next]), error};
         task != fs::directory_iterator{}; task.increment(error)) {
      if (std::string state; std::ifstream{task->path() / "syscall"} >> state && state == "running")
        return std::nullopt;
      // The last wins: a parent often waits only for what its child has to say.
      if (const std::optional<std::string> reason = reason_of(task->path())) found = reason;
      std::ifstream children{task->path() / "children"};
      for (pid_t child = 0; children >> child;) family.push_back(child);
    }
  }
  return found;
}

}  // namespace beagle
