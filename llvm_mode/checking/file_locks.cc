#include "llvm_mode/checking/file_locks.h"

#include <fcntl.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"

namespace beagle::checking {

FileLocks::FileLocks(const std::filesystem::path& file)
    : file_{check(::open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666),
                  "write " + quote(file.string()))} {}

/// Each name has a byte of the file, which stays empty.
bool FileLocks::apply(int command, short type, std::string_view name) const {
  struct flock range {};
  range.l_type = type;
  range.l_start = static_cast<off_t>(fnv1a(as_bytes(name)) >> 2);
  range.l_len = 1;
  return retry_on_signal([&] { return ::fcntl(file_.get(), command, &range); }) == 0 ||
         (errno != EAGAIN && errno != EACCES);
}

bool FileLocks::try_lock(std::string_view name) const { return apply(F_OFD_SETLK, F_WRLCK, name); }
void FileLocks::lock(std::string_view name) const { apply(F_OFD_SETLKW, F_WRLCK, name); }
void FileLocks::unlock(std::string_view name) const { apply(F_OFD_SETLK, F_UNLCK, name); }

}  // namespace beagle::checking
