#pragma once

#include "llvm_mode/runtime/rewind/descriptors.h"
#include "llvm_mode/runtime/rewind/paths.h"
#include "llvm_mode/runtime/rewind/run.h"
#include "llvm_mode/runtime/system.h"

namespace beagle::runtime {

/// The system calls on files that runs make all the time. They reach the kernel only for real files.
class Files {
 public:
  [[nodiscard]] long open(int folder, const char* path, int flags, long mode);
  /// fstatat(2); a null `path` means `folder` itself.
  [[nodiscard]] long status(int folder, const char* path, struct stat* result, int flags);
  [[nodiscard]] long access(int folder, const char* path, int mode);

  /// read and pread64; readv; write, pwrite64 and writev.
  [[nodiscard]] long read(const Call& call);
  [[nodiscard]] long read_pieces(const Call& call);
  [[nodiscard]] long write(const Call& call);
  [[nodiscard]] long seek(const Call& call);
  /// fcntl and ioctl.
  [[nodiscard]] long control(const Call& call);
  [[nodiscard]] long control_device(const Call& call);
  [[nodiscard]] long open_socket(const Call& call);

  /// The kernel's descriptors for the program's. A folder may also be AT_FDCWD.
  [[nodiscard]] int real(int fd) { return descriptors.real(fd, paths); }
  [[nodiscard]] int real_folder(int folder);
  /// For a call that changes the open file itself, which would outlast the run if the snapshot holds it.
  [[nodiscard]] int real_to_change(int fd);

  /// The program's descriptor numbers are not the kernel's. So this gives up on a name such as /dev/stdin or
  /// /proc/self/fd/3, unless it means the same to both.
  void check_name(const char* path) const;
  /// Paths::look_up, after that check.
  [[nodiscard]] Destination look_up(int folder, const char* path);

  /// Comes before any call that creates, changes or removes a file.
  void will_change();
  /// Follows a successful call that has written or removed what `path` names.
  void note_change(const char* path) {
    changed_another_ |= !same_text(path, paths.input().path) && !starts_with(path, "/dev/");
  }
  /// In any run.
  [[nodiscard]] bool changed_another() const { return changed_another_; }

  Paths paths;
  Descriptors descriptors;

 private:
  long pass_on(Call call);
  long open_real(int folder, const char* path, int flags, long mode);

  bool changed_another_;
};

}  // namespace beagle::runtime
