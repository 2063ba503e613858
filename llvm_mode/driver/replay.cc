#include "llvm_mode/driver/replay.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <ctime>

#include "llvm_mode/driver/call.h"
#include "llvm_mode/driver/faults.h"
#include "llvm_mode/driver/output.h"

namespace fuzzer::driver {
namespace {

[[noreturn]] void cannot(const char* action, const char* path) {
  say("Cannot %s '%s': %s.\nName files or folders of inputs to run, or '-' for stdin.\n", action,
      Printable{path}.text, std::strerror(errno));
  std::exit(1);
}

long milliseconds() {
  timespec now{};
  ::clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
}

bool replay_bytes(const std::uint8_t* data, std::size_t size, const char* name, const Replay& how) {
  if (how.announce == Announce::kBriefly) say("Running %s (%zu bytes)\n", Printable{name}.text, size);
  if (how.announce == Announce::kAsLibFuzzer) say("Running: %s\n", Printable{name}.text);
  const long start = milliseconds();
  bool unfreed = false;
  for (long done = 0; done < how.times; ++done) unfreed |= call_harness(data, size).unfreed;
  check_peak_memory();
  if (unfreed && how.checks_leaks) check_for_leaks();
  if (how.announce == Announce::kAsLibFuzzer)
    say("Executed %s in %ld ms\n", Printable{name}.text, milliseconds() - start);
  return unfreed;
}

bool replay_stream(int fd, const char* name, const Replay& how) {
  std::uint8_t* data = nullptr;
  std::size_t size = 0;
  for (std::size_t capacity = 0;;) {
    if (size == capacity) {
      capacity = 2 * capacity + 4096;
      auto* const grown = static_cast<std::uint8_t*>(std::realloc(data, capacity));
      if (grown == nullptr) cannot("read", name);
      data = grown;
    }
    // A library that is preloaded for the harness may stand in for read() and open().
    const ssize_t count = ::syscall(SYS_read, fd, data + size, capacity - size);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) cannot("read", name);
    if (count > 0) size += static_cast<std::size_t>(count);
  }
  const bool unfreed = replay_bytes(data, size, name, how);
  std::free(data);
  return unfreed;
}

/// A link to a folder is not followed, since it may lead back here.
bool is_file_or_subfolder(const char* path) {
  struct stat status {};
  if (::lstat(path, &status) == 0 && S_ISDIR(status.st_mode)) return true;
  return ::stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool replay_folder(const char* folder, const Replay& how) {
  dirent** entries = nullptr;
  const int count = ::scandir(folder, &entries, nullptr, ::alphasort);
  if (count < 0) cannot("list", folder);
  bool unfreed = false;
  for (int index = 0; index < count; ++index) {
    char path[PATH_MAX];
    const int length = std::snprintf(path, sizeof path, "%s/%s", folder, entries[index]->d_name);
    if (length < PATH_MAX && entries[index]->d_name[0] != '.' && is_file_or_subfolder(path))
      unfreed |= replay(path, how);
    std::free(entries[index]);
  }
  std::free(entries);
  return unfreed;
}

/// AFL's drivers take a number for how many inputs a process runs, and services append one.
bool is_loop_count(const char* word) {
  return word[0] != '\0' && word[std::strspn(word, "0123456789")] == '\0' && ::access(word, F_OK) != 0;
}

}  // namespace

bool replay(const char* path, const Replay& how) {
  if (std::strcmp(path, "-") == 0) return replay_stream(STDIN_FILENO, "stdin", how);
  if (is_folder(path)) return replay_folder(path, how);
  const auto fd = static_cast<int>(::syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC));
  if (fd < 0) cannot("open", path);
  const bool unfreed = replay_stream(fd, path, how);
  ::close(fd);
  return unfreed;
}

void replay_inputs(const CommandLine& line, const Replay& how) {
  // Among the names of inputs, a number is the name of a missing one.
  if (line.input_count > 1 || (line.input_count == 1 && !is_loop_count(line.words[line.word_count - 1]))) {
    return line.for_each([&](const char* path, wire::libfuzzer::Word word) {
      if (word == wire::libfuzzer::Word::kInput) replay(path, how);
    });
  }
  if (::isatty(STDIN_FILENO) == 0) return static_cast<void>(replay("-", how));
  const Printable name{line.words[0]};
  say("To fuzz:    afl-fuzz -i SEEDS -o OUT -- %s\n", name.text);
  say("        or  %s -max_total_time=SECONDS FOLDER\nTo replay:  %s FILE_OR_FOLDER...\n", name.text,
      name.text);
  std::exit(1);
}

}  // namespace fuzzer::driver
