#include "llvm_mode/runtime/system.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

extern "C" {
/// glibc's other name for fork(), and a sanitizer's wrapper of it.
[[gnu::weak, gnu::visibility("default")]] pid_t __fork();
[[gnu::weak, gnu::visibility("default")]] pid_t __interceptor_fork();
}

namespace beagle::runtime {
namespace {

char* append_text(char* end, const char* text) {
  while (*text != '\0') *end++ = *text++;
  return end;
}

char* append_number(char* end, long number) {
  if (number >= 10) end = append_number(end, number / 10);
  *end = static_cast<char>('0' + number % 10);
  return end + 1;
}

bool transfer_word(long call, int fd, std::uint32_t* word) {
  long result = -EINTR;
  while (result == -EINTR) result = sys(call, fd, word, sizeof *word);
  if (result == -EBADF && recover_descriptor(fd, call == SYS_read ? O_RDONLY : O_WRONLY))
    result = sys(call, fd, word, sizeof *word);
  return result == sizeof *word;
}

}  // namespace

void exit_process(int code) {
  for (;;) sys(SYS_exit_group, code);
}

bool recover_descriptor(int fd, int access) {
  if (!failed(sys(SYS_fcntl, fd, F_GETFD))) return true;
  char path[48];
  char* const folder_end = append_text(append_number(append_text(path, "/proc/"), sys(SYS_getppid)), "/fd/");
  *append_number(folder_end, fd) = '\0';
  // Opening a pipe would wait for its other end, which may have gone.
  const long opened = sys(SYS_openat, AT_FDCWD, path, access | O_NONBLOCK | O_NOCTTY);
  if (failed(opened)) return false;
  sys(SYS_fcntl, opened, F_SETFL, 0);
  if (opened == fd) return true;
  const bool placed = sys(SYS_dup3, opened, fd, 0) == fd;
  sys(SYS_close, opened);
  return placed;
}

long fork_process() {
  if (__fork == nullptr) return fork();
  if (__interceptor_fork == nullptr) return __fork();
  // A sanitizer must hear of a fork. It passes the call on to whatever is preloaded.
  const long caller = sys(SYS_getpid);
  const long child = fork();
  const bool forked = child == 0 ? sys(SYS_getpid) != caller
                                 : child > 0 && !failed(sys(SYS_waitid, P_PID, child, nullptr,
                                                            WEXITED | WNOHANG | WNOWAIT, nullptr));
  return forked ? child : __fork();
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
