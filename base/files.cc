#include "base/files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdlib>

#include "base/error.h"
#include "base/text.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const char* verb, const fs::path& path) {
  const int error_number = errno;
  throw system_failure(std::string{verb} + " " + quote(path.native()), error_number);
}

}  // namespace

UniqueFd open_file(const fs::path& path, int flags) {
  UniqueFd fd{retry_on_signal([&] { return ::open(path.c_str(), flags | O_CLOEXEC, 0600); })};
  if (!fd) fail("open", path);
  return fd;
}

Bytes read_file(const fs::path& path) {
  const UniqueFd fd = open_file(path, O_RDONLY);
  struct stat status {};
  if (::fstat(fd.get(), &status) < 0) fail("read", path);
  // The size is only a hint: files under /proc report none.
  Bytes bytes(static_cast<std::size_t>(status.st_size) + 1);
  std::size_t size = 0;
  for (;;) {
    if (size == bytes.size()) bytes.resize(size * 2 + 4096);
    const ssize_t count =
        retry_on_signal([&] { return ::read(fd.get(), &bytes[size], bytes.size() - size); });
    if (count < 0) fail("read", path);
    if (count == 0) break;
    size += static_cast<std::size_t>(count);
  }
  bytes.resize(size);
  return bytes;
}

void write_all(int fd, ByteView bytes, const fs::path& path) {
  while (!bytes.empty()) {
    const ssize_t count = retry_on_signal([&] { return ::write(fd, bytes.data(), bytes.size()); });
    if (count < 0) fail("write", path);
    bytes = bytes.subspan(static_cast<std::size_t>(count));
  }
}

void write_file_atomically(const fs::path& path, ByteView bytes, Durability durability,
                           const fs::path& staging) {
  const fs::path folder = path.has_parent_path() ? path.parent_path() : ".";
  const fs::path partial = (staging.empty() ? folder : staging) / format(".partial-%d", ::getpid());
  UniqueFd fd{::open(partial.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)};
  if (!fd) fail("write", path);
  try {
    write_all(fd.get(), bytes, path);
    if (durability == Durability::kSynced && ::fsync(fd.get()) < 0) fail("write", path);
    if (::close(fd.release()) < 0 || ::rename(partial.c_str(), path.c_str()) < 0) fail("write", path);
  } catch (const UserError&) {
    ::unlink(partial.c_str());
    throw;
  }
  // Some file systems cannot sync a folder, and say so with EINVAL.
  if (durability == Durability::kSynced && ::fsync(open_file(folder, O_RDONLY).get()) < 0 &&
      errno != EINVAL) {
    fail("write", path);
  }
}

void publish_file(const fs::path& path, ByteView bytes) {
  write_file_atomically(path, bytes);
  const mode_t mask = ::umask(0);
  ::umask(mask);
  // Some file systems have no modes.
  if (::chmod(path.c_str(), 0666 & ~mask) < 0 && errno != EPERM && errno != ENOTSUP) fail("write", path);
}

fs::path executable_directory() {
  std::error_code error;
  const fs::path self = fs::read_symlink("/proc/self/exe", error);
  if (error) throw system_failure("find this command's own folder through /proc", error.value());
  return self.parent_path();
}

TemporaryDirectory::TemporaryDirectory(const fs::path& parent) {
  std::string name = fs::absolute(parent) / "beagle-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) fail("make a folder in", parent);
  path_ = name;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;  // A destructor has nobody to tell.
  fs::remove_all(path_, ignored);
}

}  // namespace beagle
