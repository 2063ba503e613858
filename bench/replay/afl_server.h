#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/files.h"

namespace beagle::bench {

/// Drives the fork server of a program built by AFL++, doing the least that its afl-fuzz could: the input
/// file stays open on tmpfs, and the map is cleared but never read. So it is a bound on AFL++'s speed.
class AflServer {
 public:
  explicit AflServer(std::vector<std::string> command);
  AflServer(const AflServer&) = delete;
  AflServer& operator=(const AflServer&) = delete;
  ~AflServer();

  void run(ByteView input, std::chrono::milliseconds timeout);

 private:
  void start(std::vector<std::string> command, int map_id);
  void shake_hands();
  void send(std::uint32_t word) const;
  [[nodiscard]] std::uint32_t receive() const;

  TemporaryDirectory folder_{"/dev/shm"};
  std::filesystem::path input_path_ = folder_.path() / "input";
  UniqueFd input_;
  UniqueFd commands_;
  UniqueFd replies_;
  void* map_ = nullptr;
  std::size_t map_size_ = 1 << 16;
  pid_t pid_ = 0;
};

}  // namespace beagle::bench
