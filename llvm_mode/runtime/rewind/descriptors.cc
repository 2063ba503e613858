#include "llvm_mode/runtime/rewind/descriptors.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>

#include "llvm_mode/runtime/rewind/run.h"
#include "llvm_mode/runtime/system.h"

namespace beagle::runtime {

using Kind = OpenFile::Kind;

int descriptor_number(const char* text) {
  int number = 0;
  for (const char* digit = text; *digit != '\0'; ++digit) {
    if (*digit < '0' || *digit > '9' || digit - text == 9) return -1;
    number = number * 10 + (*digit - '0');
  }
  return *text != '\0' ? number : -1;
}

bool Descriptors::start(Paths& paths) {
  read_limit();
  const long folder = sys(SYS_open, "/proc/self/fd", O_RDONLY | O_DIRECTORY);
  if (failed(folder)) return false;
  alignas(dirent64) char entries[1024];
  long size = 0;
  bool taken = true;
  while ((size = sys(SYS_getdents64, folder, entries, sizeof entries)) > 0) {
    for (long at = 0; at < size; at += pointer<dirent64>(entries + at)->d_reclen) {
      const int fd = descriptor_number(pointer<dirent64>(entries + at)->d_name);
      const bool is_ours =
          fd == folder || fd == wire::kLooperServer.control || fd == wire::kLooperServer.status;
      if (fd >= 0 && !is_ours) taken = taken && take_over(fd, paths);
    }
  }
  sys(SYS_close, folder);
  return taken && size == 0;
}

bool Descriptors::take_over(int fd, Paths& paths) {
  if (fd >= kCapacity) {
    if (high_count_ == kMaxHigh) return false;
    high_[high_count_++] = fd;
    return true;
  }
  struct stat status;
  if (sys(SYS_fstat, fd, &status) != 0) return false;
  OpenFile file{};
  file.real = fd;
  file.flags = static_cast<int>(sys(SYS_fcntl, fd, F_GETFL));
  if (paths.is_null_device(status)) {
    file.kind = Kind::kNullDevice;
  } else if (paths.is_input(status)) {
    file.kind = Kind::kMemory;
    file.file = &paths.input();
  }
  install(fd, file, sys(SYS_fcntl, fd, F_GETFD) == FD_CLOEXEC);
  now_.slots[fd].inherited = true;
  return true;
}

void Descriptors::read_limit() {
  rlimit limit{};
  sys(SYS_getrlimit, RLIMIT_NOFILE, &limit);  // If this fails, no descriptor can be made.
  limit_ = static_cast<int>(smaller<rlim_t>(limit.rlim_cur, kCapacity));
}

std::uint64_t Descriptors::high_bit(int fd) const {
  for (int index = 0; index < high_count_; ++index) {
    if (high_[index] == fd) return std::uint64_t{1} << index & ~now_.high_closed;
  }
  return 0;
}

void Descriptors::remember() {
  for (int index = 0; index < now_.file_limit; ++index) {
    OpenFile& file = now_.files[index];
    if (file.users == 0 || file.kind != Kind::kReal) continue;
    file.kept = true;
    file.offset = sys(SYS_lseek, file.real, 0, SEEK_CUR);
    // A log that is written to goes on where the last run left off, as it does under a fork server.
    file.seek_due = !failed(file.offset) && (file.flags & O_ACCMODE) != O_WRONLY;
  }
  copy(remembered_, now_);
}

void Descriptors::undo() {
  for (int index = 0; index < now_.file_limit; ++index) {
    const OpenFile& file = now_.files[index];
    if (file.users > 0 && file.kind == Kind::kReal && !file.kept) sys(SYS_close, file.real);
  }
  copy(now_, remembered_);
}

void Descriptors::copy(Table& to, const Table& from) {
  copy_bytes(&to, &from, address_of(&from.files[from.file_limit]) - address_of(&from));
}

OpenFile* Descriptors::find(int fd) {
  if (fd >= kCapacity && high_bit(fd) != 0) give_up();
  return fd >= 0 && fd < kCapacity && now_.slots[fd].open ? &now_.files[now_.slots[fd].file] : nullptr;
}

int Descriptors::real(int fd, Paths& paths) {
  OpenFile* const file = find(fd);
  if (file == nullptr) return -1;
  if (file->kind != Kind::kReal) make_real(*file, paths);
  if (file->seek_due && failed(sys(SYS_lseek, file->real, file->offset, SEEK_SET))) give_up();
  file->seek_due = false;
  return file->real;
}

void Descriptors::make_all_real(Paths& paths) {
  for (int index = 0; index < now_.file_limit; ++index) {
    OpenFile& file = now_.files[index];
    if (file.users > 0 && file.kind == Kind::kMemory) make_real(file, paths);
  }
}

void Descriptors::make_real(OpenFile& file, Paths& paths) {
  leave_prefix();
  const bool in_memory = file.kind == Kind::kMemory;
  if (in_memory && file.file == &paths.input()) paths.write_out_input();
  const long real = sys(SYS_open, in_memory ? file.file->path : "/dev/null", file.flags);
  if (failed(real)) give_up();
  file.kind = Kind::kReal;
  file.real = static_cast<int>(real);
  file.seek_due = file.offset != 0;
}

int Descriptors::lowest_free(int lowest) const {
  for (int fd = lowest; fd < limit_; ++fd) {
    if (!now_.slots[fd].open) return fd;
  }
  give_up();
}

void Descriptors::need_room() const { static_cast<void>(lowest_free(0)); }

int Descriptors::add(const OpenFile& file, bool close_on_exec) {
  const int fd = lowest_free(0);
  install(fd, file, close_on_exec);
  return fd;
}

// There is a free file whenever there is a free slot.
void Descriptors::install(int fd, const OpenFile& file, bool close_on_exec) {
  int index = 0;
  while (index < now_.file_limit && now_.files[index].users > 0) ++index;
  if (index == now_.file_limit) ++now_.file_limit;
  now_.files[index] = file;
  attach(fd, index, close_on_exec);
}

void Descriptors::attach(int fd, int file, bool close_on_exec) {
  now_.slots[fd] = {true, false, close_on_exec, static_cast<std::uint8_t>(file)};
  ++now_.files[file].users;
}

long Descriptors::duplicate(int fd, int lowest, bool close_on_exec) {
  if (find(fd) == nullptr) return -EBADF;
  if (lowest < 0) return -EINVAL;
  return duplicate_onto(fd, lowest_free(lowest), close_on_exec);
}

long Descriptors::duplicate_onto(int fd, int target, bool close_on_exec) {
  if (find(fd) == nullptr || target < 0) return -EBADF;
  if (target == fd) return fd;
  if (target >= limit_) give_up();
  if (find(target) != nullptr) close(target);
  attach(target, now_.slots[fd].file, close_on_exec);
  return target;
}

long Descriptors::close(int fd) {
  if (const std::uint64_t bit = fd >= kCapacity ? high_bit(fd) : 0; bit != 0) {
    now_.high_closed |= bit;
    return 0;
  }
  OpenFile* const file = find(fd);
  if (file == nullptr) return -EBADF;
  now_.slots[fd].open = false;
  const bool last = --file->users == 0;
  return last && file->kind == Kind::kReal && !file->kept ? sys(SYS_close, file->real) : 0;
}

void Descriptors::close_range(unsigned first, unsigned last) {
  for (unsigned fd = first; fd <= last && fd < kCapacity; ++fd) close(static_cast<int>(fd));
  for (int index = 0; index < high_count_; ++index) {
    const auto fd = static_cast<unsigned>(high_[index]);
    if (fd >= first && fd <= last) close(high_[index]);
  }
}

}  // namespace beagle::runtime
