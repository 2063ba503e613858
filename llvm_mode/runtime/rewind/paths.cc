#include "llvm_mode/runtime/rewind/paths.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "llvm_mode/runtime/input_file.h"
#include "llvm_mode/runtime/rewind/digest.h"
#include "llvm_mode/runtime/rewind/run.h"
#include "llvm_mode/runtime/system.h"

namespace beagle::runtime {
namespace {

using Kind = Destination::Kind;

constexpr Destination kAskKernel{Kind::kAskKernel, false, nullptr};

/// Long enough to stand for the text: two of a program's paths will not collide.
std::uint64_t hash_of(const char* path) {
  std::uint64_t hash = 0;
  for (std::uint64_t word = 0;; word = 0) {
    int shift = 0;
    for (; shift < 64 && *path != '\0'; shift += 8)
      word |= std::uint64_t{static_cast<std::uint8_t>(*path++)} << shift;
    hash = digest_of(hash, word);
    if (shift < 64) return hash;
  }
}

/// Files under /proc and /sys say that they are empty, or a page long, and change by themselves.
bool load_whole(const char* path, const struct stat& status, std::uint8_t* storage, std::uint32_t capacity) {
  if (!S_ISREG(status.st_mode) || status.st_blocks == 0 || status.st_size >= capacity) return false;
  const long fd = sys(SYS_open, path, O_RDONLY);
  if (failed(fd)) return false;
  const long size = sys(SYS_read, fd, storage, capacity);
  sys(SYS_close, fd);
  return size == status.st_size;
}

}  // namespace

bool Paths::start(const wire::Setup& setup) {
  input_.path = setup.input_path;
  input_hash_ = hash_of(input_.path);
  return sys(SYS_stat, "/dev/null", &null_status_) == 0 && sys(SYS_stat, input_.path, &input_.status) == 0 &&
         sys(SYS_access, input_.path, R_OK) == 0;
}

void Paths::begin_run(Input input) {
  input_.data = input.data;
  input_.status.st_size = input.size;
  input_.status.st_blocks = static_cast<blkcnt_t>(page_ceiling(input.size) / 512);
  input_written_ = files_changed_ = moved_ = false;
}

bool Paths::is_input(const struct stat& status) const {
  return status.st_dev == input_.status.st_dev && status.st_ino == input_.status.st_ino;
}

bool Paths::is_null_device(const struct stat& status) const {
  return S_ISCHR(status.st_mode) && status.st_rdev == null_status_.st_rdev;
}

Destination Paths::look_up(int folder, const char* path) {
  const std::uint64_t hash = hash_of(path);
  if (in_prefix()) {
    struct stat status;
    if (sys(SYS_newfstatat, folder, path, &status, 0) != 0) return kAskKernel;
    if (is_input(status)) return {Kind::kMemory, hash != input_hash_, &input_};
    return is_null_device(status) ? Destination{Kind::kNullDevice, true, nullptr} : kAskKernel;
  }
  if (files_changed_) return kAskKernel;
  if (hash == input_hash_) return {Kind::kMemory, false, &input_};
  if (!files_ever_changed_ && (path[0] == '/' || (folder == AT_FDCWD && !moved_))) {
    for (std::uint32_t index = 0; index < count_; ++index) {
      if (hashes_[index] != hash) continue;
      const Entry& entry = entries_[index];
      // The caller asks the kernel about a link itself, and may be led to the input.
      if (entry.destination.is_link && entry.destination.file == &input_) write_out_input();
      return entry.destination;
    }
    const std::size_t size = text_length(path) + 1;
    if (count_ < kCapacity && size <= kMaxPathSize) {
      write_out_input();
      Entry& entry = entries_[count_];
      copy_bytes(entry.path, path, size);
      entry.destination = examine(entry, contents_[count_]);
      hashes_[count_++] = hash;
      return entry.destination;
    }
  }
  write_out_input();
  return kAskKernel;
}

Destination Paths::examine(Entry& entry, std::uint8_t* storage) {
  struct stat& status = entry.file.status;
  const long result = sys(SYS_lstat, entry.path, &status);
  if (result == -ENOENT) return {Kind::kMissing, false, nullptr};
  const bool is_link = result == 0 && S_ISLNK(status.st_mode);
  if (result != 0 || (is_link && sys(SYS_stat, entry.path, &status) != 0)) return kAskKernel;
  if (is_input(status)) return {Kind::kMemory, is_link, &input_};
  if (is_null_device(status)) return {Kind::kNullDevice, is_link, nullptr};
  if (!load_whole(entry.path, status, storage, kMaxFileSize)) return kAskKernel;
  entry.file.path = entry.path;
  entry.file.data = storage;
  return {Kind::kMemory, is_link, &entry.file};
}

void Paths::write_out_input() {
  leave_prefix();
  if (input_written_) return;
  struct stat status;
  if (!write_input_file(input_.path, {input_.data, static_cast<std::uint32_t>(input_.status.st_size)},
                        status)) {
    give_up();
  }
  input_.status.st_ino = status.st_ino;  // An earlier run may have replaced the file.
  input_written_ = true;
}

void Paths::files_will_change() {
  write_out_input();
  files_changed_ = files_ever_changed_ = true;
}

}  // namespace beagle::runtime
