#include "engine/execution/process/server_link.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <utility>

#include "base/error.h"
#include "base/wire/protocol.h"
#include "engine/execution/native/memory_trend.h"
#include "engine/execution/process/vital_signs.h"

namespace beagle {
namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;
using Clock = std::chrono::steady_clock;

/// For steps that run none of the program's code. Only a stopped server takes this long.
constexpr auto kPatience = 10s;

/// A program can fill a few hundred megabytes in this time, and no more.
constexpr auto kMemoryCheckInterval = 40ms;

/// A stretch of time in which a child has shown no progress.
struct Stall {
  std::uint64_t mark;
  Clock::time_point since;
  nanoseconds processor_time_before;
  MemoryTrend memory{};

  [[nodiscard]] bool exceeds(nanoseconds limit, pid_t child) const {
    const nanoseconds waited = Clock::now() - since;
    if (waited < limit) return false;
    if (waited > std::max<nanoseconds>(10 * limit, 1s)) return true;
    return processor_time(child) - processor_time_before > limit * 9 / 10 || !wants_processor(child);
  }
};

}  // namespace

RunEnd ending_of(Reply reply, int crash_exit_code) {
  if (reply.kind == Reply::Kind::kTimedOut) return {Outcome::kTimeout};
  if (reply.kind == Reply::Kind::kOutOfMemory) return {Outcome::kOutOfMemory};
  if (reply.kind != Reply::Kind::kWord) return {Outcome::kOk};
  const auto status = static_cast<int>(reply.word);
  if (WIFSIGNALED(status)) return {Outcome::kCrash, WTERMSIG(status)};
  return {WIFEXITED(status) && WEXITSTATUS(status) == crash_exit_code ? Outcome::kCrash : Outcome::kOk};
}

void ServerLink::send(std::uint32_t word) {
  if (retry_on_signal([&] { return ::write(control_.writer.get(), &word, sizeof word); }) < 0) {
    throw system_failure("write to the target");
  }
}

Reply ServerLink::receive(nanoseconds wait) {
  pollfd readable{status_.reader.get(), POLLIN, 0};
  const timespec limit{static_cast<time_t>(wait / 1s), static_cast<long>((wait % 1s).count())};
  if (check(retry_on_signal([&] { return ::ppoll(&readable, 1, &limit, nullptr); }), "wait for the target") ==
      0) {
    return {Reply::Kind::kTimedOut};
  }
  std::uint32_t word = 0;
  const ssize_t size = retry_on_signal([&] { return ::read(status_.reader.get(), &word, sizeof word); });
  return {size == sizeof word ? Reply::Kind::kWord : Reply::Kind::kServerGone, word};
}

bool ServerLink::receive_bytes(std::span<std::uint8_t> bytes) {
  pollfd readable{status_.reader.get(), POLLIN, 0};
  while (!bytes.empty()) {
    if (retry_on_signal([&] { return ::poll(&readable, 1, static_cast<int>(kPatience / 1ms)); }) <= 0)
      return false;
    const ssize_t size =
        retry_on_signal([&] { return ::read(status_.reader.get(), bytes.data(), bytes.size()); });
    if (size <= 0) return false;
    bytes = bytes.subspan(static_cast<std::size_t>(size));
  }
  return true;
}

bool ServerLink::memory_check_due() {
  const Clock::time_point now = Clock::now();
  if (resident_limit_ == 0 || now - last_memory_check_ < kMemoryCheckInterval) return false;
  last_memory_check_ = now;
  return true;
}

pid_t ServerLink::fork_child(std::uint32_t command) {
  constexpr std::uint32_t kLargestProcessId = 1U << 22;
  send(command);
  const Reply reply = receive(kPatience);
  const bool sensible = reply.kind == Reply::Kind::kWord && reply.word > 1 && reply.word <= kLargestProcessId;
  return sensible ? static_cast<pid_t>(reply.word) : 0;
}

Reply ServerLink::await(pid_t child, const std::function<Pulse()>& pulse,
                        const std::function<bool()>& keep_going) {
  if (child == 0) return {Reply::Kind::kServerGone};
  Stall stall{0, Clock::now(), 0ns};
  for (Pulse now = pulse();;) {
    if (memory_check_due()) {
      const MemoryUse memory = memory_use(child);
      if (memory.resident_bytes > resident_limit_) return {Reply::Kind::kOutOfMemory};
      stall.memory.add(memory, Clock::now() - stall.since, now.limit);
    }
    const Reply reply = receive(std::clamp<nanoseconds>(now.limit / 4, 1ms, 50ms));
    if (reply.kind != Reply::Kind::kTimedOut) return reply;
    now = pulse();
    if (now.mark != stall.mark) {
      stall = {now.mark, Clock::now(), processor_time(child)};
    } else if (stall.exceeds(now.limit, child)) {
      const Reply last = receive(0ns);
      const bool doomed = last.kind == Reply::Kind::kTimedOut && stall.memory.heads_past(resident_limit_);
      return doomed ? Reply{Reply::Kind::kOutOfMemory} : last;
    }
    if (!keep_going()) return {Reply::Kind::kInterrupted};
  }
}

bool ServerLink::kill_child(pid_t child, int warning) {
  const auto await_end = [&](int signal, nanoseconds patience) {
    ::kill(child, signal);  // It may have just ended by itself.
    Reply reply = receive(patience);
    while (reply.word == wire::kPaused || reply.word == wire::kRetiring || reply.word == wire::kWantsMutation)
      reply = receive(patience);
    return reply.kind;
  };
  const Reply::Kind warned = warning != 0 ? await_end(warning, 100ms) : Reply::Kind::kTimedOut;
  return (warned == Reply::Kind::kTimedOut ? await_end(SIGKILL, kPatience) : warned) == Reply::Kind::kWord;
}

}  // namespace beagle
