// memcmp() and its like, for a program without a sanitizer to report their calls. A sanitizer defines these
// names before the linker gets here, and so keeps this object out.

#include <cstddef>

#include "llvm_mode/libfuzzer/hooks.h"

// Weak, since a static program has no use for it.
extern "C" [[gnu::weak]] void* dlsym(void* library, const char* name);

namespace beagle::hooks {
namespace {

using std::size_t;

/// RTLD_NEXT.
void* next_library() { return reinterpret_cast<void*>(-1L); }

// Plain forms serve until the C library's have been found, and in a static program.

int folded(char letter, bool fold) {
  return static_cast<unsigned char>(fold && letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}

template <bool kText, bool kFold>
int compare_some(const char* left, const char* right, size_t size) {
  for (size_t at = 0; at < size; ++at) {
    const int difference = folded(left[at], kFold) - folded(right[at], kFold);
    if (difference != 0 || (kText && left[at] == '\0')) return difference;
  }
  return 0;
}

template <bool kFold>
int compare_texts(const char* left, const char* right) {
  return compare_some<true, kFold>(left, right, SIZE_MAX);
}

template <bool kFold = false>
const char* find_bytes(const char* text, size_t text_size, const char* word, size_t word_size) {
  for (size_t at = 0; at + word_size <= text_size; ++at) {
    if (compare_some<false, kFold>(text + at, word, word_size) == 0) return text + at;
  }
  return nullptr;
}

template <bool kFold>
const char* find_text(const char* text, const char* word) {
  return find_bytes<kFold>(text, __builtin_strlen(text), word, __builtin_strlen(word));
}

}  // namespace

#define BEAGLE_INTERCEPT(Result, name, plain, parameters, arguments, ...)               \
  static Result(*real_##name) parameters = plain;                                       \
  [[gnu::constructor(101)]] static void find_##name() {                                 \
    void* const found = dlsym != nullptr ? dlsym(next_library(), #name) : nullptr;      \
    if (found != nullptr) real_##name = reinterpret_cast<decltype(real_##name)>(found); \
  }                                                                                     \
  [[gnu::weak]] Result intercept_##name parameters asm(#name);                          \
  Result intercept_##name parameters {                                                  \
    if (logging != 0) [[unlikely]]                                                      \
      log_bytes(__builtin_return_address(0), wire::OperandForm::__VA_ARGS__);           \
    return real_##name arguments;                                                       \
  }

#define BEAGLE_COMPARES_SOME(name, text, fold, form)                                                \
  BEAGLE_INTERCEPT(int, name, (compare_some<text, fold>), (const char* a, const char* b, size_t n), \
                   (a, b, n), form, a, n, b, n)
#define BEAGLE_TAKES_TEXTS(Result, name, plain)                                                        \
  BEAGLE_INTERCEPT(Result, name, plain, (const char* a, const char* b), (a, b), kText, a, SIZE_MAX, b, \
                   SIZE_MAX)

BEAGLE_COMPARES_SOME(memcmp, false, false, kMemory)
BEAGLE_COMPARES_SOME(bcmp, false, false, kMemory)
BEAGLE_COMPARES_SOME(strncmp, true, false, kText)
BEAGLE_COMPARES_SOME(strncasecmp, true, true, kText)
BEAGLE_TAKES_TEXTS(int, strcmp, compare_texts<false>)
BEAGLE_TAKES_TEXTS(int, strcasecmp, compare_texts<true>)
BEAGLE_TAKES_TEXTS(const char*, strstr, find_text<false>)
BEAGLE_TAKES_TEXTS(const char*, strcasestr, find_text<true>)
BEAGLE_INTERCEPT(const char*, memmem, find_bytes<>, (const char* a, size_t m, const char* b, size_t n),
                 (a, m, b, n), kMemory, a, m, b, n)

}  // namespace beagle::hooks
