// Tells MemorySanitizer what some common functions of libc write, which it would take for uninitialised.

#include <getopt.h>
#include <sys/stat.h>

#include <cstddef>
#include <cstdint>

#include "llvm_mode/checks_runtime/wrap.h"

extern "C" {
[[gnu::visibility("default")]] void __msan_unpoison(const volatile void* memory, std::size_t size);
[[gnu::visibility("default")]] void __msan_unpoison_string(const volatile char* text);
}

namespace beagle::checks {

/// Any argument that travels in an integer register.
using Word = std::uintptr_t;

namespace {

template <typename Value>
int filled(int result, const Value* value) {
  if (result == 0) __msan_unpoison(value, sizeof *value);
  return result;
}

int took_option(int result, const option* options, const int* index) {
  if (index != nullptr) __msan_unpoison(index, sizeof *index);
  for (; options != nullptr && options->name != nullptr; ++options) {
    if (options->flag != nullptr) __msan_unpoison(options->flag, sizeof *options->flag);
  }
  return result;
}

}  // namespace

#define BEAGLE_FILLS_STATUS(name)                                 \
  BEAGLE_WRAP(int, name, #name, Word file, struct stat* status) { \
    return filled(real_##name(file, status), status);             \
  }

BEAGLE_FILLS_STATUS(stat64)
BEAGLE_FILLS_STATUS(lstat64)
BEAGLE_FILLS_STATUS(fstat64)

BEAGLE_WRAP(int, fstatat64, "fstatat64", int folder, const char* path, struct stat* status, int flags) {
  return filled(real_fstatat64(folder, path, status, flags), status);
}

#define BEAGLE_TAKES_OPTION(name)                                                                    \
  BEAGLE_WRAP(int, name, #name, int count, char** words, const char* letters, const option* options, \
              int* index) {                                                                          \
    return took_option(real_##name(count, words, letters, options, index), options, index);          \
  }

BEAGLE_TAKES_OPTION(getopt_long)
BEAGLE_TAKES_OPTION(getopt_long_only)

#define BEAGLE_GIVES_TEXT(name)                                                   \
  BEAGLE_WRAP(const char*, name, #name, Word a, Word b, Word c, Word d, Word e) { \
    const char* const text = real_##name(a, b, c, d, e);                          \
    if (text != nullptr) __msan_unpoison_string(text);                            \
    return text;                                                                  \
  }

BEAGLE_GIVES_TEXT(gettext)
BEAGLE_GIVES_TEXT(dgettext)
BEAGLE_GIVES_TEXT(dcgettext)
BEAGLE_GIVES_TEXT(ngettext)
BEAGLE_GIVES_TEXT(dngettext)
BEAGLE_GIVES_TEXT(dcngettext)
BEAGLE_GIVES_TEXT(bindtextdomain)
BEAGLE_GIVES_TEXT(bind_textdomain_codeset)
BEAGLE_GIVES_TEXT(strsignal)
BEAGLE_GIVES_TEXT(secure_getenv)

}  // namespace beagle::checks
