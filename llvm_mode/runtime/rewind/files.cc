#include "llvm_mode/runtime/rewind/files.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>

#include "llvm_mode/runtime/rewind/snapshot.h"
#include "llvm_mode/runtime/system.h"

namespace beagle::runtime {
namespace {

using Kind = OpenFile::Kind;

/// The kernel sets this on every file of a 64-bit program; libc defines O_LARGEFILE as 0 for those.
constexpr int kLargeFile = 0100000;

/// TCGETS2, which isatty() uses from glibc 2.42. Its header cannot be included beside libc's.
constexpr unsigned kGetTerminal2 = 0x802c542a;

OpenFile opened(Kind kind, int flags) {
  OpenFile file{};
  file.kind = kind;
  file.flags = (flags & ~(O_CREAT | O_EXCL | O_NOCTTY | O_TRUNC | O_CLOEXEC)) | kLargeFile;
  return file;
}

long copy_status(struct stat* to, const struct stat& from) {
  copy_bytes(to, &from, sizeof from);
  return 0;
}

long total_size(const iovec* pieces, int count) {
  std::size_t total = 0;
  for (int index = 0; index < count; ++index) total += pieces[index].iov_len;
  return static_cast<long>(total);
}

/// Sizes that the kernel would refuse or cut short are left to it.
bool is_ordinary_size(long size) { return size >= 0 && size < 1L << 30; }

}  // namespace

void Files::check_name(const char* path) const {
  const char* last = path;
  const char* in_list = nullptr;
  for (const char* at = path; *at != '\0'; ++at) {
    if (*at != '/') continue;
    last = at + 1;
    if (last[0] != 'f' || last[1] != 'd') continue;
    if (last[2] == '\0' || last[2] == '/' || starts_with(last, "fdinfo")) in_list = last + 2;
  }
  if (in_list != nullptr) {
    const int fd = *in_list == '/' ? descriptor_number(in_list + 1) : -1;
    while (*path == '/' || *path == '.') ++path;
    if (!starts_with(path, "proc/") && !starts_with(path, "dev/")) return;
    if (fd < 0 || !descriptors.is_inherited(fd)) give_up();
  } else if (starts_with(last, "std")) {
    const int fd = same_text(last, "stdin")    ? 0
                   : same_text(last, "stdout") ? 1
                   : same_text(last, "stderr") ? 2
                                               : -1;
    if (fd >= 0 && !descriptors.is_inherited(fd)) give_up();
  }
}

Destination Files::look_up(int folder, const char* path) {
  check_name(path);
  return paths.look_up(folder, path);
}

int Files::real_folder(int folder) { return folder == AT_FDCWD ? folder : real(folder); }

int Files::real_to_change(int fd) {
  leave_prefix_to_act();
  const OpenFile* const file = descriptors.find(fd);
  if (file != nullptr && file->kept) give_up();
  return real(fd);
}

void Files::will_change() {
  leave_prefix_to_act();
  if (in_prefix()) return;
  descriptors.make_all_real(paths);
  paths.files_will_change();
}

long Files::pass_on(Call call) {
  call.arguments[0] = real(call.integer(0));
  return call.make();
}

long Files::open(int folder, const char* path, int flags, long mode) {
  constexpr int kPlainReading = O_CLOEXEC | O_NOCTTY | O_NONBLOCK | O_NOFOLLOW | kLargeFile;
  constexpr int kPlainWriting = kPlainReading | O_ACCMODE | O_CREAT | O_TRUNC | O_APPEND;
  descriptors.need_room();
  folder = real_folder(folder);
  const Destination destination = look_up(folder, path);
  const bool close_on_exec = (flags & O_CLOEXEC) != 0;
  const bool followed = !destination.is_link || (flags & O_NOFOLLOW) == 0;
  if (destination.kind == Destination::Kind::kNullDevice && followed && (flags & ~kPlainWriting) == 0) {
    return descriptors.add(opened(Kind::kNullDevice, flags), close_on_exec);
  }
  if (destination.kind == Destination::Kind::kMissing && (flags & O_CREAT) == 0) return -ENOENT;
  if (destination.kind == Destination::Kind::kMemory) {
    if (followed && (flags & ~kPlainReading) == 0) {
      OpenFile file = opened(Kind::kMemory, flags);
      file.file = destination.file;
      return descriptors.add(file, close_on_exec);
    }
    paths.write_out_input();
  }
  if ((flags & (O_ACCMODE | O_CREAT | O_TRUNC)) != 0) will_change();
  return open_real(folder, path, flags, mode);
}

long Files::open_real(int folder, const char* path, int flags, long mode) {
  const long real = sys(SYS_openat, folder, path, flags, mode);
  if (real == -EMFILE) give_up();  // The looper holds some that the program has closed.
  if (failed(real)) return real;
  if ((flags & O_ACCMODE) != O_RDONLY) note_change(path);
  OpenFile file = opened(Kind::kReal, flags);
  file.real = static_cast<int>(real);
  return descriptors.add(file, (flags & O_CLOEXEC) != 0);
}

long Files::open_socket(const Call& call) {
  leave_prefix();
  descriptors.need_room();
  const long real = call.make();
  if (real == -EMFILE) give_up();
  if (failed(real)) return real;
  OpenFile file = opened(Kind::kReal, O_RDWR);
  file.real = static_cast<int>(real);
  return descriptors.add(file, (call[1] & SOCK_CLOEXEC) != 0);
}

long Files::status(int folder, const char* path, struct stat* result, int flags) {
  if (path == nullptr || (*path == '\0' && (flags & AT_EMPTY_PATH) != 0)) {
    const OpenFile* const file = descriptors.find(folder);
    if (file != nullptr && file->kind == Kind::kNullDevice) return copy_status(result, paths.null_status());
    if (file != nullptr && file->kind == Kind::kMemory) {
      leave_prefix();
      return copy_status(result, file->file->status);
    }
    path = "";
    flags |= AT_EMPTY_PATH;
  } else {
    const Destination destination = look_up(real_folder(folder), path);
    if (destination.kind == Destination::Kind::kMissing) return -ENOENT;
    const bool followed = !destination.is_link || (flags & AT_SYMLINK_NOFOLLOW) == 0;
    if (destination.kind == Destination::Kind::kMemory && followed) {
      leave_prefix();
      return copy_status(result, destination.file->status);
    }
    if (destination.file == &paths.input()) paths.write_out_input();  // It may be no link after all.
  }
  prepare_for_kernel(address_of(result), sizeof *result);
  return sys(SYS_newfstatat, real_folder(folder), path, result, flags);
}

long Files::access(int folder, const char* path, int mode) {
  folder = real_folder(folder);
  const Destination destination = look_up(folder, path);
  if (destination.kind == Destination::Kind::kMissing) return -ENOENT;
  if (destination.kind == Destination::Kind::kMemory) {
    if ((mode & ~R_OK) == 0) return 0;
    paths.write_out_input();
  }
  return sys(SYS_faccessat, folder, path, mode);
}

long Files::read(const Call& call) {
  OpenFile* const file = descriptors.find(call.integer(0));
  if (file == nullptr || (file->flags & O_ACCMODE) == O_WRONLY) return -EBADF;
  const bool positioned = call.number == SYS_pread64;
  if (!is_ordinary_size(call[2]) || (positioned && !is_ordinary_size(call[3]))) give_up();
  if (file->kind == Kind::kNullDevice) return 0;
  if (file->kind == Kind::kReal) {
    prepare_for_kernel(call.word(1), call.word(2));
    return pass_on(call);
  }
  leave_prefix();
  const long offset = positioned ? call[3] : file->offset;
  const long size = smaller(call[2], file->file->status.st_size - offset);
  if (size <= 0) return 0;
  copy_bytes(pointer(call[1]), file->file->data + offset, static_cast<std::size_t>(size));
  if (!positioned) file->offset += size;
  return size;
}

long Files::read_pieces(const Call& call) {
  const OpenFile* const file = descriptors.find(call.integer(0));
  if (file == nullptr || (file->flags & O_ACCMODE) == O_WRONLY) return -EBADF;
  const auto* const pieces = pointer<const iovec>(call[1]);
  if (call.word(2) > UIO_MAXIOV) return -EINVAL;
  const iovec* const end = pieces + call[2];
  if (file->kind == Kind::kReal) {
    for (const iovec* piece = pieces; piece != end; ++piece)
      prepare_for_kernel(address_of(piece->iov_base), piece->iov_len);
    return pass_on(call);
  }
  long total = 0;
  for (const iovec* piece = pieces; piece != end; ++piece)
    total +=
        read({SYS_read,
              {call[0], static_cast<long>(address_of(piece->iov_base)), static_cast<long>(piece->iov_len)}});
  return total;
}

long Files::write(const Call& call) {
  const OpenFile* const file = descriptors.find(call.integer(0));
  if (file == nullptr || (file->flags & O_ACCMODE) == O_RDONLY) return -EBADF;
  if (file->kind == Kind::kNullDevice) {
    const long size =
        call.number == SYS_writev ? total_size(pointer<iovec>(call[1]), call.integer(2)) : call[2];
    if (is_ordinary_size(size)) return size;
  }
  leave_prefix_to_act();
  return pass_on(call);
}

long Files::seek(const Call& call) {
  OpenFile* const file = descriptors.find(call.integer(0));
  if (file == nullptr) return -EBADF;
  if (file->kind == Kind::kNullDevice) return 0;
  const int whence = call.integer(2);
  // Each file system has its own idea of the furthest position, and none is below this.
  constexpr long kFurthest = 1L << 40;
  if (file->kind == Kind::kReal || whence < SEEK_SET || whence > SEEK_END || call[1] > kFurthest) {
    return pass_on(call);
  }
  if (whence == SEEK_END) leave_prefix();
  const long base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? file->offset : file->file->status.st_size;
  if (base + call[1] < 0) return -EINVAL;
  return file->offset = base + call[1];
}

long Files::control(const Call& call) {
  const int fd = call.integer(0);
  const OpenFile* const file = descriptors.find(fd);
  if (file == nullptr) return -EBADF;
  switch (call.integer(1)) {
    case F_GETFD:
      return descriptors.close_on_exec(fd) ? FD_CLOEXEC : 0;
    case F_SETFD:
      descriptors.close_on_exec(fd) = (call[2] & FD_CLOEXEC) != 0;
      return 0;
    case F_DUPFD:
    case F_DUPFD_CLOEXEC:
      return descriptors.duplicate(fd, call.integer(2), call.integer(1) == F_DUPFD_CLOEXEC);
    case F_GETFL:
      return file->kind == Kind::kReal ? pass_on(call) : file->flags;
    case F_SETFL:
    case F_SETLK:
    case F_SETLKW:
      return sys(SYS_fcntl, real_to_change(fd), call[1], call[2]);
    default:
      give_up();
  }
}

long Files::control_device(const Call& call) {
  const OpenFile* const file = descriptors.find(call.integer(0));
  if (file == nullptr) return -EBADF;
  std::size_t size = 0;
  switch (static_cast<unsigned>(call[1])) {
    case FIOCLEX:
    case FIONCLEX:
      descriptors.close_on_exec(call.integer(0)) = call.integer(1) == FIOCLEX;
      return 0;
    case kGetTerminal2:
      size = _IOC_SIZE(kGetTerminal2);
      break;
    case TIOCGPGRP:
    case TIOCGSID:
      size = sizeof(pid_t);
      break;
    case TCGETS:
      size = 36;  // The kernel's struct termios, which is not libc's.
      break;
    case TIOCGWINSZ:
      size = sizeof(winsize);
      break;
    case FIONREAD:
      prepare_for_kernel(call.word(2), sizeof(int));
      return pass_on(call);
    default:
      give_up();
  }
  if (file->kind != Kind::kReal) return -ENOTTY;
  prepare_for_kernel(call.word(2), size);
  return pass_on(call);
}

}  // namespace beagle::runtime
