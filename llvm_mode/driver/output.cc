#include "llvm_mode/driver/output.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "llvm_mode/runtime/harness.h"

extern "C" [[gnu::weak]] void __sanitizer_set_report_fd(void* fd);

namespace fuzzer::driver {
namespace {

int own_fd = STDERR_FILENO;

void redirect(int stream, const char* path) {
  const int fd = ::open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  if (fd < 0 || ::dup2(fd, stream) < 0) {
    say("Cannot write to '%s': %s.\nCheck the AFL_DRIVER_ variables.\n", Printable{path}.text,
        std::strerror(errno));
    std::exit(1);
  }
  ::close(fd);
}

bool sanitizer_logs_to_file() {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const char* const options = std::strstr(*entry, "SAN_OPTIONS=");
    const char* const path = options != nullptr ? std::strstr(options, "log_path=") : nullptr;
    if (path != nullptr && std::strstr(path, "log_path=stderr") != path) return true;
  }
  return false;
}

/// Sends the harness's stderr to the null device. Gives a copy of what it was, or -1 under a fuzzer.
int silence_errors() {
  // A forked child would take the descriptor for its parent's log, and make a file of its own.
  const long copy =
      __beagle_is_fuzzing() != 0 ? -1 : ::fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (copy >= 0 && __sanitizer_set_report_fd != nullptr && !sanitizer_logs_to_file())
    __sanitizer_set_report_fd(reinterpret_cast<void*>(copy));
  redirect(STDERR_FILENO, "/dev/null");
  return static_cast<int>(copy);
}

}  // namespace

// Without stdio's locks and buffers, since it also serves signal handlers and the allocator's hooks.
void say(const char* pattern, ...) {
  char text[3000];
  std::va_list arguments;
  va_start(arguments, pattern);
  std::vsnprintf(text, sizeof text, pattern, arguments);
  va_end(arguments);
  [[maybe_unused]] const ssize_t nowhere_to_complain = ::write(own_fd, text, std::strlen(text));
}

Printable::Printable(const char* word) : text{} {
  for (std::size_t at = 0; at < sizeof text - 1 && word[at] != '\0'; ++at)
    text[at] = static_cast<unsigned char>(word[at]) < ' ' || word[at] == '\x7f' ? '?' : word[at];
}

void silence(long mask) {
  if ((mask & 1) != 0) redirect(STDOUT_FILENO, "/dev/null");
  if ((mask & 2) != 0) own_fd = silence_errors();
}

void redirect_as_afl_asks() {
  const char* const mask_text = std::getenv("AFL_DRIVER_CLOSE_FD_MASK");
  const long mask = mask_text != nullptr ? std::strtol(mask_text, nullptr, 10) : 0;
  silence(mask & 1);
  if (const char* const log = std::getenv("AFL_DRIVER_STDERR_DUPLICATE_FILENAME")) {
    redirect(STDERR_FILENO, log);
  } else if ((mask & 2) != 0) {
    silence_errors();
  }
}

}  // namespace fuzzer::driver
