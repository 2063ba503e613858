// main() for a libFuzzer harness. Under the fuzzer it runs batches; alone it replays the files named.

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "base/wire/module.h"
#include "llvm_mode/runtime/harness.h"
#include "llvm_mode/runtime/sanitizers.h"

extern "C" {
int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);
[[gnu::weak]] int LLVMFuzzerInitialize(int* argc, char*** argv);
[[gnu::weak]] void __sanitizer_set_report_fd(void* fd);
}

int __afl_sharedmem_fuzzing = 1;

namespace {

using beagle::runtime::mark_arguments_valid;
using beagle::runtime::mark_valid;

[[noreturn]] void fail(const char* action, const char* path) {
  std::fprintf(stderr, "Cannot %s '%s': %s.\nName files or folders of inputs to run, or '-' for stdin.\n",
               action, path, std::strerror(errno));
  std::exit(1);
}

/// The harness gets a block of exactly the input's size, so that a sanitizer sees a one-byte over-read.
int run_input(const std::uint8_t* data, std::size_t size) {
  // AddressSanitizer would allow one byte of an empty block, so an empty input is the end of a block.
  auto* const block = static_cast<std::uint8_t*>(std::malloc(size > 0 ? size : 1));
  if (block == nullptr) std::abort();
  std::memcpy(block, data, size);
  mark_valid(block, size);
  mark_arguments_valid(2);
  const int verdict = LLVMFuzzerTestOneInput(size > 0 ? block : block + 1, size);
  std::free(block);
  return verdict;
}

void replay_stream(int fd, const char* name) {
  std::uint8_t* data = nullptr;
  std::size_t size = 0;
  for (std::size_t capacity = 0;;) {
    if (size == capacity) {
      capacity = 2 * capacity + 4096;
      auto* const grown = static_cast<std::uint8_t*>(std::realloc(data, capacity));
      if (grown == nullptr) fail("read", name);
      data = grown;
    }
    // A library that is preloaded for the harness may stand in for read() and open().
    const ssize_t count = ::syscall(SYS_read, fd, data + size, capacity - size);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail("read", name);
    if (count > 0) size += static_cast<std::size_t>(count);
  }
  std::fprintf(stderr, "Running %s (%zu bytes)\n", name, size);
  run_input(data, size);
  std::free(data);
}

void replay_file(const char* path) {
  const auto fd = static_cast<int>(::syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC));
  if (fd < 0) fail("open", path);
  replay_stream(fd, path);
  ::close(fd);
}

bool has_type(const char* path, mode_t type) {
  struct stat status {};
  return ::stat(path, &status) == 0 && (status.st_mode & S_IFMT) == type;
}

/// In name order, which is how a crash's sequence of inputs is stored.
void replay_folder(const char* folder) {
  dirent** entries = nullptr;
  const int count = ::scandir(folder, &entries, nullptr, ::alphasort);
  if (count < 0) fail("list", folder);
  for (int index = 0; index < count; ++index) {
    char path[PATH_MAX];
    const int length = std::snprintf(path, sizeof path, "%s/%s", folder, entries[index]->d_name);
    if (length < PATH_MAX && entries[index]->d_name[0] != '.' && has_type(path, S_IFREG)) replay_file(path);
    std::free(entries[index]);
  }
  std::free(entries);
}

void redirect(int stream, const char* path) {
  const int fd = ::open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  if (fd < 0 || ::dup2(fd, stream) < 0) {
    std::fprintf(stderr, "Cannot write to '%s': %s.\nCheck the AFL_DRIVER_ variables.\n", path,
                 std::strerror(errno));
    std::exit(1);
  }
  ::close(fd);
}

/// Sends a sanitizer's report to the present stderr for good, unless its options name a file.
void keep_sanitizer_report() {
  // A forked child would take the descriptor for its parent's log, and make a file of its own.
  if (__sanitizer_set_report_fd == nullptr || __beagle_is_fuzzing() != 0) return;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const char* const options = std::strstr(*entry, "SAN_OPTIONS=");
    const char* const path = options != nullptr ? std::strstr(options, "log_path=") : nullptr;
    if (path != nullptr && std::strstr(path, "log_path=stderr") != path) return;
  }
  const long copy = ::fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (copy >= 0) __sanitizer_set_report_fd(reinterpret_cast<void*>(copy));
}

/// As the drivers of AFL and AFL++ do, since the services that run fuzzers rely on it.
void redirect_output() {
  const char* const mask_text = std::getenv("AFL_DRIVER_CLOSE_FD_MASK");
  const long mask = mask_text != nullptr ? std::strtol(mask_text, nullptr, 10) : 0;
  if ((mask & 1) != 0) redirect(STDOUT_FILENO, "/dev/null");
  if (const char* const log = std::getenv("AFL_DRIVER_STDERR_DUPLICATE_FILENAME")) {
    redirect(STDERR_FILENO, log);
  } else if ((mask & 2) != 0) {
    keep_sanitizer_report();
    redirect(STDERR_FILENO, "/dev/null");
  }
}

/// AFL's drivers take a number for how many inputs a process runs, and services append one.
bool is_loop_count(const char* word) {
  return word[0] != '\0' && word[std::strspn(word, "0123456789")] == '\0' && ::access(word, F_OK) != 0;
}

void replay(int argc, char** argv) {
  bool named = false;
  for (int index = 1; index < argc; ++index) {
    const char* const word = argv[index];
    if (word[0] == '-' && word[1] != '\0') continue;  // Scripts pass libFuzzer's flags.
    // Among the names of inputs, a number is the name of a missing one.
    if (!named && index == argc - 1 && is_loop_count(word)) continue;
    named = true;
    if (word[0] == '-') {
      replay_stream(STDIN_FILENO, "stdin");
    } else if (has_type(word, S_IFDIR)) {
      replay_folder(word);
    } else {
      replay_file(word);
    }
  }
  if (named) return;
  if (::isatty(STDIN_FILENO) == 0) return replay_stream(STDIN_FILENO, "stdin");
  std::fprintf(stderr, "To fuzz:    afl-fuzz -i SEEDS -o OUT -- %s\nTo replay:  %s FILE_OR_FOLDER...\n",
               argv[0], argv[0]);
  std::exit(1);
}

}  // namespace

int main(int argc, char** argv) {
  // The fuzzer looks for these in the file. A volatile use keeps them through any linker's clean-up.
  [[maybe_unused]] const char* volatile signature = BEAGLE_PERSISTENT_SIGNATURE;
  signature = BEAGLE_DEFERRED_SIGNATURE;

  redirect_output();
  if (std::getenv("AFL_DRIVER_DONT_DEFER") != nullptr) __afl_manual_init();
  if (LLVMFuzzerInitialize != nullptr) {
    mark_valid(&argc, sizeof argc);
    mark_valid(&argv, sizeof argv);
    mark_arguments_valid(2);
    LLVMFuzzerInitialize(&argc, &argv);
  }
  if (__beagle_is_fuzzing() == 0) {
    replay(argc, argv);
    return 0;
  }
  __afl_manual_init();
  const std::uint8_t* data = nullptr;
  std::size_t size = 0;
  while (__beagle_next_input(&data, &size) != 0) {
    if (run_input(data, size) == -1) __beagle_reject_input();
  }
  return 0;
}
