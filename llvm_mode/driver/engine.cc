#include "llvm_mode/driver/engine.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "llvm_mode/driver/output.h"

/// See engine_image.S.
extern "C" const unsigned char __beagle_engine[], __beagle_engine_end[];

namespace fuzzer::driver {
namespace {

[[noreturn]] void give_up(const char* action) {
  say("ERROR: Cannot %s: %s.\nThis system may have no /proc, or not let a program run from memory. "
      "afl-fuzz can fuzz this harness too.\n",
      action, std::strerror(errno));
  ::_exit(1);
}

int unpack_engine() {
  const int fd = ::memfd_create("beagle", MFD_CLOEXEC);
  if (fd < 0) give_up("make room for the engine");
  unsigned char piece[1 << 14];
  for (const unsigned char* next = __beagle_engine; next != __beagle_engine_end;) {
    std::size_t size = 0;
    while (size < sizeof piece && next != __beagle_engine_end) piece[size++] = *next++ ^ 0x80;
    if (::write(fd, piece, size) != static_cast<ssize_t>(size)) give_up("unpack the engine");
  }
  return fd;
}

/// A list for exec, which grows and is never freed.
struct Words {
  void add(char* word) {
    auto* const grown = static_cast<char**>(std::realloc(list, (count + 2) * sizeof *list));
    if (grown == nullptr) give_up("list the arguments");
    list = grown;
    list[count++] = word;
    list[count] = nullptr;
  }

  char** list = nullptr;
  std::size_t count = 0;
};

}  // namespace

void become_engine(int argc, char** argv) {
  char program[PATH_MAX] = {};
  if (::readlink("/proc/self/exe", program, sizeof program - 1) < 0) give_up("find this program");
  std::FILE* const users = std::fopen("/proc/self/cmdline", "re");
  if (users == nullptr) give_up("read the command line");

  Words words;
  char count[24];
  for (char* word = nullptr;; word = nullptr) {
    if (std::size_t room = 0; ::getdelim(&word, &room, '\0', users) < 0) break;
    words.add(word);
    if (words.count > 1) continue;
    words.add(program);
    words.add(count);
  }
  std::snprintf(count, sizeof count, "%zu", words.count - 3);
  for (int index = 1; index < argc; ++index) words.add(argv[index]);

  std::fflush(nullptr);
  ::fexecve(unpack_engine(), words.list, environ);
  give_up("start the engine");
}

}  // namespace fuzzer::driver
