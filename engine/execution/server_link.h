#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <functional>

#include "base/unique_fd.h"

namespace beagle {

struct Reply {
  enum class Kind { kWord, kTimedOut, kInterrupted, kServerGone };
  Kind kind;
  std::uint32_t word = 0;
};

/// How a running child is doing. It times out once `mark` has stayed the same for `limit`.
struct Pulse {
  std::uint64_t mark;
  std::chrono::nanoseconds limit;
};

/// The two pipes to a fork server.
class ServerLink {
 public:
  ServerLink();

  /// The server's ends. Call handed_over() once it has them, so that its death shows.
  [[nodiscard]] int control_end() const { return control_read_.get(); }
  [[nodiscard]] int status_end() const { return status_write_.get(); }
  void handed_over() { status_write_.reset(); }

  /// Harmless if the server has gone: the reply tells.
  void send(std::uint32_t word);
  [[nodiscard]] Reply receive(std::chrono::nanoseconds wait);

  /// Asks for a child and gives its process id, or 0 if the server has gone or makes no sense.
  [[nodiscard]] pid_t fork_child();

  /// Waits for a word while `child` works, at no cost to the child. A mark of 0 means that it has just been
  /// born. Time that the machine kept it waiting for a processor does not count against it, within reason.
  [[nodiscard]] Reply await(pid_t child, const std::function<Pulse()>& pulse,
                            const std::function<bool()>& keep_going);

  /// Kills `child`, and reads up to its wait status. Gives false if the server has gone.
  bool kill_child(pid_t child);

 private:
  UniqueFd control_read_;
  UniqueFd control_write_;
  UniqueFd status_read_;
  UniqueFd status_write_;
};

}  // namespace beagle
