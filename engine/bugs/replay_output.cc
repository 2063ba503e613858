#include "engine/bugs/replay_output.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kKept = 1U << 20;

std::size_t size_of(const UniqueFd& file) {
  struct stat status {};
  check(::fstat(file.get(), &status), "read the target's output");
  return static_cast<std::size_t>(status.st_size);
}

std::string read_at(const UniqueFd& file, std::size_t offset, std::size_t size) {
  std::string text(size, '\0');
  text.resize(static_cast<std::size_t>(
      check(::pread(file.get(), text.data(), size, static_cast<off_t>(offset)), "read the target's output")));
  return text;
}

}  // namespace

PipeCapture::PipeCapture() {
  check(::fcntl(pipe_.reader.get(), F_SETFL, O_NONBLOCK), "create a pipe to the target");
  ::fcntl(pipe_.reader.get(), F_SETPIPE_SZ, kKept);  // If refused, a deep stack waits for its reader.
}

bool PipeCapture::drain(std::chrono::milliseconds patience) {
  pollfd readable{pipe_.reader.get(), POLLIN, 0};
  if (::poll(&readable, 1, static_cast<int>(patience.count())) <= 0) return false;
  std::array<char, 1U << 16> buffer;
  for (std::size_t taken = 0; taken <= kKept; taken += buffer.size()) {
    const ssize_t size = ::read(pipe_.reader.get(), buffer.data(), buffer.size());
    if (size <= 0) break;
    text_.append(buffer.data(), static_cast<std::size_t>(size));
  }
  if (text_.size() > kKept) text_.erase(0, text_.size() - kKept);
  return true;
}

std::string PipeCapture::take() {
  drain();
  return std::exchange(text_, {});
}

FileCapture::FileCapture()
    : file_{check(::memfd_create("stderr", MFD_CLOEXEC), "create a file for the target's output")} {
  check(::fcntl(file_.get(), F_SETFL, O_APPEND), "create a file for the target's output");
}

void FileCapture::trim() {
  if (const std::size_t size = size_of(file_); size > kKept) {
    check(::fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
                      static_cast<off_t>(size - kKept)),
          "drop the target's output");
  }
}

bool FileCapture::flooded() const { return size_of(file_) > kKept; }

std::string FileCapture::take() {
  const std::size_t size = size_of(file_);
  const std::size_t kept = std::min(size, kKept);
  std::string text = read_at(file_, size - kept, kept);
  check(::ftruncate(file_.get(), 0), "drop the target's output");
  check(::lseek(file_.get(), 0, SEEK_SET),
        "drop the target's output");  // The program may have cleared O_APPEND.
  return text;
}

std::string take_reports(const fs::path& folder, pid_t process) {
  std::string others;
  std::string own;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator{folder, error}) {
    const UniqueFd file{::open(entry.path().c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)};
    if (file && entry.is_regular_file(error) && others.size() < kKept) {
      // A list of leaks starts with what matters, and ends with its summary.
      const std::size_t size = size_of(file);
      std::string& text = entry.path().extension() == "." + std::to_string(process) ? own : others;
      text += read_at(file, 0, std::min(size, kKept));
      if (size > kKept) text += read_at(file, std::max(kKept, size - kKept), kKept);
    }
    fs::remove(entry.path(), error);
  }
  return others + own;
}

}  // namespace beagle
