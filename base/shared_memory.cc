#include "base/shared_memory.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "base/error.h"

namespace beagle {

SharedMemory::SharedMemory(const char* label, std::size_t size, Others others)
    : fd_{check(::memfd_create(label, MFD_CLOEXEC | MFD_ALLOW_SEALING), "create shared memory")},
      size_{size} {
  check(::ftruncate(fd(), static_cast<off_t>(size)), "size shared memory");
  check(::fcntl(fd(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW), "fix the size of shared memory");
  void* const address = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd(), 0);
  if (address == MAP_FAILED) throw system_failure("map shared memory");
  data_ = static_cast<std::uint8_t*>(address);
  // Kernels before 5.1 lack this seal. The runtime maps such memory read-only in any case.
  if (others == Others::kRead) ::fcntl(fd(), F_ADD_SEALS, F_SEAL_FUTURE_WRITE);
}

SharedMemory::~SharedMemory() { ::munmap(data_, size_); }

}  // namespace beagle
