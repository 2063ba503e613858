#include "llvm_mode/runtime/input_file.h"

#include <fcntl.h>

#include "llvm_mode/runtime/system.h"

namespace beagle::runtime {
namespace {

mode_t input_mode() { return connection()->orders->input_is_public ? 0644 : 0600; }

/// Fails unless the file is as the fuzzer makes it: writing through a link would harm another file.
long open_untouched(const char* path, struct stat& status) {
  const long fd = sys(SYS_openat, AT_FDCWD, path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK, input_mode());
  if (failed(fd)) return fd;
  if (sys(SYS_fstat, fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 1) return fd;
  sys(SYS_close, fd);
  return -1;
}

bool fill(long fd, Input input, const struct stat& status) {
  return sys(SYS_pwrite64, fd, input.data, input.size, 0) == input.size &&
         (status.st_size <= input.size || sys(SYS_ftruncate, fd, input.size) == 0);
}

}  // namespace

bool write_input_file(const char* path, Input input, struct stat& status) {
  long fd = open_untouched(path, status);
  if (failed(fd)) {
    sys(SYS_unlinkat, AT_FDCWD, path, 0);
    fd = open_untouched(path, status);
    if (failed(fd)) return false;
  }
  const bool written = fill(fd, input, status) &&
                       ((status.st_mode & 07777) == input_mode() || sys(SYS_fchmod, fd, input_mode()) == 0);
  sys(SYS_close, fd);
  return written;
}

bool write_inherited_input_file(Input input) {
  struct stat status;
  return sys(SYS_fstat, wire::kInputWriterFd, &status) == 0 && S_ISREG(status.st_mode) &&
         status.st_nlink == 1 && fill(wire::kInputWriterFd, input, status);
}

}  // namespace beagle::runtime
