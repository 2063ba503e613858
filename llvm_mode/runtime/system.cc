#include "llvm_mode/runtime/system.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>

#if defined(__x86_64__)
// The guard lets a system call through if it returns to beagle_system_call_return.
asm(R"(
  .text
  .globl beagle_system_call, beagle_system_call_return
  .hidden beagle_system_call, beagle_system_call_return
  .type beagle_system_call, @function
beagle_system_call:
  .cfi_startproc
  mov %rcx, %r10
  mov 8(%rsp), %rax
  syscall
beagle_system_call_return:
  ret
  .cfi_endproc
  .size beagle_system_call, . - beagle_system_call
)");
#else
long beagle_system_call(long a, long b, long c, long d, long e, long f, long number) {
  const int programs_errno = errno;
  long result = ::syscall(number, a, b, c, d, e, f);
  if (result == -1) result = -errno;
  errno = programs_errno;
  return result;
}
#endif

namespace beagle::runtime {
namespace {

bool transfer_word(long call, int fd, std::uint32_t* word) {
  long result = -EINTR;
  while (result == -EINTR) result = sys(call, fd, word, sizeof *word);
  return result == sizeof *word;
}

}  // namespace

void exit_process(int code) {
  for (;;) sys(SYS_exit_group, code);
}

bool read_word(int fd, std::uint32_t& word) { return transfer_word(SYS_read, fd, &word); }

bool write_word(int fd, std::uint32_t word) { return transfer_word(SYS_write, fd, &word); }

void* map_own_memory(std::size_t size, int protection, int fd) {
  rlimit limit{};
  if (sys(SYS_prlimit64, 0, RLIMIT_AS, nullptr, &limit) == 0 && limit.rlim_cur < limit.rlim_max) {
    limit.rlim_cur += smaller<rlim_t>(size, limit.rlim_max - limit.rlim_cur);
    sys(SYS_prlimit64, 0, RLIMIT_AS, &limit, nullptr);  // If this fails, the mapping tells.
  }
  const int flags = fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE : MAP_SHARED;
  const long address = sys(SYS_mmap, nullptr, size, protection, flags, fd, 0);
  return failed(address) ? nullptr : pointer(address);
}

std::size_t text_length(const char* text) {
  std::size_t length = 0;
  while (text[length] != '\0') ++length;
  return length;
}

bool starts_with(const char* text, const char* prefix) {
  for (; *prefix != '\0'; ++text, ++prefix) {
    if (*text != *prefix) return false;
  }
  return true;
}

bool same_text(const char* left, const char* right) {
  for (; *left == *right; ++left, ++right) {
    if (*left == '\0') return true;
  }
  return false;
}

}  // namespace beagle::runtime
