#pragma once

#include <sys/types.h>

#include <vector>

#include "base/unique_fd.h"
#include "engine/execution/process/launch.h"

namespace beagle {

/// A descriptor of ours, and the number that the target knows it by.
struct Handover {
  int ours;
  int theirs;
};

/// A small process between the fuzzer and the target. It adopts whatever the target leaves running and ends
/// it, and it ends everything once this object or the whole fuzzer is gone, even by SIGKILL.
class Supervisor {
 public:
  enum class Server {
    /// The program starts once and is its own fork server.
    kInTarget,
    /// A stand-in answers as a fork server would, and starts the program for each input.
    kSpawning,
    /// A second stand-in does the same for wire::kLooperServer.
    kSpawningLoopers,
  };

  Supervisor(const Launch& launch, const std::vector<Handover>& descriptors, Server server);
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  /// Returns when no descendant is left.
  ~Supervisor();

  /// With kInTarget it keeps copies of the descriptors, from which a program that closes them while starting
  /// opens them again. Call this once the server has spoken, so that the death of any server shows.
  void release_descriptors() const;

  /// The process that it started, or 0 if the kernel does not tell.
  [[nodiscard]] pid_t server_id() const;

 private:
  UniqueFd lifeline_;
  pid_t id_ = 0;
};

}  // namespace beagle
