#include "engine/execution/server_link.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <string_view>

#include "base/error.h"
#include "base/wire/protocol.h"

namespace beagle {
namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;
using Clock = std::chrono::steady_clock;

/// For steps that run none of the program's code. Only a stopped server takes this long.
constexpr auto kPatience = 10s;

void make_pipe(UniqueFd& read_end, UniqueFd& write_end) {
  std::array<int, 2> ends{};
  check(::pipe2(ends.data(), O_CLOEXEC), "create a pipe to the target");
  read_end.reset(ends[0]);
  write_end.reset(ends[1]);
}

nanoseconds processor_time(pid_t process) {
  clockid_t clock = 0;
  timespec time{};
  if (::clock_getcpuclockid(process, &clock) != 0 || ::clock_gettime(clock, &time) != 0) return 0ns;
  return std::chrono::seconds{time.tv_sec} + nanoseconds{time.tv_nsec};
}

/// Running or ready to; or dead, with its status on the way.
bool wants_processor(pid_t process) {
  std::array<char, 128> text{};
  std::snprintf(text.data(), text.size(), "/proc/%d/stat", process);
  const UniqueFd file{::open(text.data(), O_RDONLY | O_CLOEXEC)};
  const ssize_t size = file ? ::read(file.get(), text.data(), text.size()) : 0;
  // PID (NAME) STATE ..., where the name may hold anything.
  const std::string_view line{text.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
  const std::size_t name_end = line.rfind(") ");
  if (name_end == std::string_view::npos) return true;
  const std::string_view state = line.substr(name_end + 2, 1);
  return state == "R" || state == "Z";
}

/// A stretch of time in which a child has shown no progress.
struct Stall {
  std::uint64_t mark;
  Clock::time_point since;
  nanoseconds processor_time_before;

  [[nodiscard]] bool exceeds(nanoseconds limit, pid_t child) const {
    const nanoseconds waited = Clock::now() - since;
    if (waited < limit) return false;
    if (waited > std::max<nanoseconds>(10 * limit, 1s)) return true;
    return processor_time(child) - processor_time_before > limit * 9 / 10 || !wants_processor(child);
  }
};

}  // namespace

ServerLink::ServerLink() {
  // Holding the control pipe's far end too means that a write never raises SIGPIPE.
  make_pipe(control_read_, control_write_);
  make_pipe(status_read_, status_write_);
}

void ServerLink::send(std::uint32_t word) {
  if (retry_on_signal([&] { return ::write(control_write_.get(), &word, sizeof word); }) < 0) {
    throw system_failure("write to the target");
  }
}

Reply ServerLink::receive(nanoseconds wait) {
  pollfd readable{status_read_.get(), POLLIN, 0};
  const timespec limit{static_cast<time_t>(wait / 1s), static_cast<long>((wait % 1s).count())};
  if (check(retry_on_signal([&] { return ::ppoll(&readable, 1, &limit, nullptr); }), "wait for the target") ==
      0) {
    return {Reply::Kind::kTimedOut};
  }
  std::uint32_t word = 0;
  const ssize_t size = retry_on_signal([&] { return ::read(status_read_.get(), &word, sizeof word); });
  return {size == sizeof word ? Reply::Kind::kWord : Reply::Kind::kServerGone, word};
}

pid_t ServerLink::fork_child() {
  constexpr std::uint32_t kLargestProcessId = 1U << 22;
  send(wire::kFork);
  const Reply reply = receive(kPatience);
  const bool sensible = reply.kind == Reply::Kind::kWord && reply.word > 1 && reply.word <= kLargestProcessId;
  return sensible ? static_cast<pid_t>(reply.word) : 0;
}

Reply ServerLink::await(pid_t child, const std::function<Pulse()>& pulse,
                        const std::function<bool()>& keep_going) {
  Stall stall{0, Clock::now(), 0ns};
  for (Pulse now = pulse();;) {
    const Reply reply = receive(std::clamp<nanoseconds>(now.limit / 4, 1ms, 50ms));
    if (reply.kind != Reply::Kind::kTimedOut) return reply;
    now = pulse();
    if (now.mark != stall.mark) {
      stall = {now.mark, Clock::now(), processor_time(child)};
    } else if (stall.exceeds(now.limit, child)) {
      return receive(0ns);
    }
    if (!keep_going()) return {Reply::Kind::kInterrupted};
  }
}

bool ServerLink::kill_child(pid_t child) {
  ::kill(child, SIGKILL);  // It may have just ended by itself.
  Reply reply = receive(kPatience);
  while (reply.word == wire::kPaused || reply.word == wire::kRetiring) reply = receive(kPatience);
  return reply.kind == Reply::Kind::kWord;
}

}  // namespace beagle
