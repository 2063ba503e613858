#include "engine/execution/process/input_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "engine/execution/heads.h"
#include "engine/execution/process/launch.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;

/// Puts the file's last access before its last change, so that reading or mapping it sets a new time.
bool backdate(int fd, struct stat& status) {
  if (::fstat(fd, &status) != 0) return false;
  const std::array<timespec, 2> times{{{status.st_mtim.tv_sec - 2, 0}, {0, UTIME_OMIT}}};
  return ::futimens(fd, times.data()) == 0 && ::fstat(fd, &status) == 0;
}

}  // namespace

fs::path memory_backed_folder() {
  const char* const chosen = std::getenv("AFL_TMPDIR");
  if (chosen != nullptr && *chosen != '\0') return fs::absolute(chosen);
  return ::access("/dev/shm", W_OK | X_OK) == 0 ? "/dev/shm" : fs::absolute(fs::temp_directory_path());
}

InputFile::InputFile(const TargetOptions& options) {
  if (options.input_file) {
    path_ = fs::absolute(*options.input_file);
  } else {
    path_ = folder_.emplace(options.input_folder.value_or(memory_backed_folder())).path() / ".cur_input";
  }
  if (options.sandbox) {
    Sandbox::require_support();
    // A looper writes the input's file itself.
    sandbox_ = {scratch_.emplace(memory_backed_folder()).path(),
                {folder_ ? folder_->path() : path_},
                !options.fuzz_options};
  }
  if (reads_stdin(options)) {
    writer_ = open_for_writing();
    reader_ = open_file(path_, O_RDONLY);
  }
}

bool InputFile::is_public() { return ::geteuid() == 0; }

UniqueFd InputFile::open_for_writing() const {
  static const mode_t mode = is_public() ? 0644 : 0600;
  // Writing through a link that a run left in the file's place would harm another file.
  UniqueFd file{::open(path_.c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)};
  struct stat status {};
  if (file && ::fstat(file.get(), &status) == 0 && status.st_mode == (S_IFREG | mode) &&
      status.st_nlink == 1) {
    return file;
  }
  // Failures here show when the file is created.
  std::error_code ignored;
  if (folder_) {
    folder_->repair();
    fs::remove_all(path_, ignored);
  } else if (!fs::is_other(fs::symlink_status(path_, ignored))) {
    ::unlink(path_.c_str());
  }
  file = open_file(path_, O_WRONLY | O_CREAT | O_EXCL);
  ::fchmod(file.get(), mode);  // Some file systems have no modes.
  return file;
}

void InputFile::write(ByteView test) {
  const ByteView input = input_of(test);
  if (scratch_) scratch_->clean();
  const UniqueFd reopened = writer_ ? UniqueFd{} : open_for_writing();
  const int fd = writer_ ? writer_.get() : reopened.get();
  if (writer_ && (::lseek(fd, 0, SEEK_SET) < 0 || ::lseek(reader_.get(), 0, SEEK_SET) < 0)) {
    throw system_failure("rewind " + quote(path_.string()));
  }
  write_all(fd, input, path_);
  if (::ftruncate(fd, static_cast<off_t>(input.size())) < 0)
    throw system_failure("write " + quote(path_.string()));
}

bool InputFile::watch() {
  const UniqueFd file{::open(path_.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
  struct stat& status = watched_.emplace();
  // Not every file system keeps the time of an access, so it is tried out.
  char first = 0;
  const bool works = file && backdate(file.get(), status) && ::read(file.get(), &first, 1) == 1 &&
                     was_read() && backdate(file.get(), status);
  if (!works) watched_.reset();
  return works;
}

bool InputFile::was_read() const {
  struct stat now {};
  return watched_ && (::stat(path_.c_str(), &now) != 0 || now.st_ino != watched_->st_ino ||
                      now.st_atim.tv_sec != watched_->st_atim.tv_sec);
}

bool InputFile::stdin_was_read() const { return reader_ && ::lseek(reader_.get(), 0, SEEK_CUR) > 0; }

}  // namespace beagle
