#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <span>

#include "base/process.h"
#include "engine/execution/batch.h"

namespace beagle {

struct Reply {
  enum class Kind { kWord, kTimedOut, kOutOfMemory, kInterrupted, kServerGone };
  Kind kind;
  std::uint32_t word = 0;
};

struct RunEnd {
  Outcome outcome;
  int signal = 0;
};

/// What the end of a wait says about the run. A word is a wait status.
[[nodiscard]] RunEnd ending_of(Reply reply, int crash_exit_code);

/// How a running child is doing. It times out once `mark` has stayed the same for `limit`.
struct Pulse {
  std::uint64_t mark;
  std::chrono::nanoseconds limit;
};

/// The two pipes to a fork server.
class ServerLink {
 public:
  /// `resident_limit` is for each child, in bytes; 0 for none.
  explicit ServerLink(std::uint64_t resident_limit) : resident_limit_{resident_limit} {}

  /// The server's ends. Call handed_over() once it has them, so that its death shows.
  [[nodiscard]] int control_end() const { return control_.reader.get(); }
  [[nodiscard]] int status_end() const { return status_.writer.get(); }
  void handed_over() { status_.writer.reset(); }

  /// Harmless if the server has gone: the reply tells.
  void send(std::uint32_t word);
  [[nodiscard]] Reply receive(std::chrono::nanoseconds wait);

  /// Gives false unless all the bytes come soon.
  [[nodiscard]] bool receive_bytes(std::span<std::uint8_t> bytes);

  /// Asks for a child and gives its process id, or 0 if the server has gone or makes no sense.
  [[nodiscard]] pid_t fork_child(std::uint32_t command = 0);

  /// Waits for a word while `child` works, at no cost to the child. A mark of 0 means that it has just been
  /// born. Time that the machine kept it waiting for a processor does not count against it, within reason.
  /// With no child, the server counts as gone.
  [[nodiscard]] Reply await(pid_t child, const std::function<Pulse()>& pulse,
                            const std::function<bool()>& keep_going);

  /// Kills `child`, and reads up to its wait status. Gives false if the server has gone. A `warning` is a
  /// signal that it gets first, with a moment to die of that.
  bool kill_child(pid_t child, int warning = 0);

 private:
  [[nodiscard]] bool memory_check_due();

  std::uint64_t resident_limit_;
  std::chrono::steady_clock::time_point last_memory_check_;
  /// Holding the control pipe's far end too means that a write never raises SIGPIPE.
  Pipe control_, status_;
};

}  // namespace beagle
