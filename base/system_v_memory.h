#pragma once

#include <sys/shm.h>

#include <cstddef>
#include <cstdint>

#include "base/error.h"

namespace beagle {

/// Zeroed memory that another process attaches by id(), as AFL's targets expect. It is marked for removal at
/// once, which on Linux still lets others attach, so not even SIGKILL leaves it behind.
class SystemVMemory {
 public:
  explicit SystemVMemory(std::size_t size)
      : id_{check(::shmget(IPC_PRIVATE, size, IPC_CREAT | 0600), "create System V shared memory")} {
    void* const address = ::shmat(id_, nullptr, 0);
    const int attach_error = errno;
    check(::shmctl(id_, IPC_RMID, nullptr), "mark shared memory for removal");
    if (reinterpret_cast<std::intptr_t>(address) == -1)
      throw system_failure("attach shared memory", attach_error);
    data_ = static_cast<std::uint8_t*>(address);
  }
  SystemVMemory(const SystemVMemory&) = delete;
  SystemVMemory& operator=(const SystemVMemory&) = delete;
  ~SystemVMemory() { ::shmdt(data_); }

  [[nodiscard]] int id() const { return id_; }
  [[nodiscard]] std::uint8_t* data() const { return data_; }

 private:
  int id_;
  std::uint8_t* data_ = nullptr;
};

}  // namespace beagle
