#pragma once

#include <cstddef>
#include <cstdint>

#include "base/unique_fd.h"

namespace beagle {

/// Zeroed memory that a child process can map through fd(). It has no name in any file system, so nothing
/// outlives the processes that use it, and pages cost nothing until they are touched.
class SharedMemory {
 public:
  /// What a process that is handed the descriptor may do. Nobody may resize the memory.
  enum class Others { kRead, kWrite };

  /// `label` only shows in /proc.
  SharedMemory(const char* label, std::size_t size, Others others);
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory();

  [[nodiscard]] std::uint8_t* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] int fd() const { return fd_.get(); }

 private:
  UniqueFd fd_;
  std::uint8_t* data_ = nullptr;
  std::size_t size_;
};

}  // namespace beagle
