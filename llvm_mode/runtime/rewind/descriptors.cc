#include "llvm_mode/runtime/rewind/descriptors.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>

#include "llvm_mode/runtime/rewind/run.h"
#include "llvm_mode/runtime/system.h"

namespace beagle::runtime {

using Kind = OpenFile::Kind;

void Descriptors::start(Paths& paths) {
  // One call tells which numbers are open.
  pollfd probes[kCapacity];
  for (int fd = 0; fd < kCapacity; ++fd) probes[fd] = {fd, 0, 0};
  sys(SYS_poll, probes, kCapacity, 0);
  for (int fd = 0; fd < kCapacity; ++fd) {
    struct stat status;
    if ((probes[fd].revents & POLLNVAL) != 0 || sys(SYS_fstat, fd, &status) != 0) continue;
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
  }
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
  if (fd >= kCapacity) give_up();
  return fd >= 0 && now_.slots[fd].open ? &now_.files[now_.slots[fd].file] : nullptr;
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
  for (int fd = lowest; fd < kCapacity; ++fd) {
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
  now_.slots[fd] = {true, close_on_exec, static_cast<std::uint8_t>(file)};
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
  if (find(target) != nullptr) close(target);
  attach(target, now_.slots[fd].file, close_on_exec);
  return target;
}

long Descriptors::close(int fd) {
  // Some programs close every number that could be open.
  OpenFile* const file = fd < kCapacity ? find(fd) : nullptr;
  if (file == nullptr) return -EBADF;
  now_.slots[fd].open = false;
  const bool last = --file->users == 0;
  return last && file->kind == Kind::kReal && !file->kept ? sys(SYS_close, file->real) : 0;
}

void Descriptors::close_range(unsigned first, unsigned last) {
  for (unsigned fd = first; fd <= last && fd < kCapacity; ++fd) close(static_cast<int>(fd));
}

}  // namespace beagle::runtime
