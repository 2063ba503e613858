#include <unistd.h>

#include <cerrno>

#include "llvm_mode/runtime/arch/arch.h"

long beagle_system_call(long a, long b, long c, long d, long e, long f, long number) {
  const int programs_errno = errno;
  long result = ::syscall(number, a, b, c, d, e, f);
  if (result == -1) result = -errno;
  errno = programs_errno;
  return result;
}
