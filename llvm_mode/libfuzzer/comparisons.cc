// The calls that plain clang puts before each comparison, and that a sanitizer makes for memcmp() and its
// like.

#include <cstddef>

#include "llvm_mode/libfuzzer/hooks.h"

namespace beagle::hooks {

std::uint8_t logging;
std::uint64_t ticks;

namespace {

std::uint64_t site_at(const void* caller, unsigned traits, std::uint64_t width, wire::OperandForm form = {}) {
  const auto id =
      static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(caller) * 0x9e3779b97f4a7c15 >> 32);
  return __builtin_bit_cast(std::uint64_t,
                            wire::ComparisonSite{id, static_cast<std::uint8_t>(traits),
                                                 static_cast<std::uint8_t>(width), form, form});
}

/// Inlined, so that the return address is the program's. The call does not say what kind of test it is.
template <typename Integer>
[[gnu::always_inline]] inline void compare(Integer left, Integer right, unsigned traits = 0) {
  ++ticks;
  if (logging == 0) [[likely]]
    return;
  traits |= wire::kComparesIntegers | wire::kComparesOrder;
  __beagle_log_integers(site_at(__builtin_return_address(0), traits, sizeof left), left, right);
}

}  // namespace

void log_bytes(const void* caller, wire::OperandForm form, const void* left, std::uint64_t left_limit,
               const void* right, std::uint64_t right_limit) {
  if (logging != 0) __beagle_log_bytes(site_at(caller, 0, 0, form), left, 0, left_limit, right, right_limit);
}

}  // namespace beagle::hooks

using beagle::hooks::compare, beagle::hooks::log_bytes;
using beagle::wire::kRightIsConstant;
using enum beagle::wire::OperandForm;
using std::size_t, std::uint16_t, std::uint32_t, std::uint64_t, std::uint8_t;

extern "C" {

#define BEAGLE_COMPARISON_HOOKS(size, Integer)                                                \
  void __sanitizer_cov_trace_cmp##size(Integer left, Integer right) { compare(left, right); } \
  void __sanitizer_cov_trace_const_cmp##size(Integer known, Integer value) {                  \
    compare(value, known, kRightIsConstant);                                                  \
  }

BEAGLE_COMPARISON_HOOKS(1, uint8_t)
BEAGLE_COMPARISON_HOOKS(2, uint16_t)
BEAGLE_COMPARISON_HOOKS(4, uint32_t)
BEAGLE_COMPARISON_HOOKS(8, uint64_t)

/// `table` holds the number of cases, the value's width in bits, and then the cases.
void __sanitizer_cov_trace_switch(uint64_t value, const uint64_t* table) {
  ++beagle::hooks::ticks;
  if (beagle::hooks::logging == 0 || table[1] > 64) return;
  __beagle_log_switch(
      beagle::hooks::site_at(__builtin_return_address(0), beagle::wire::kComparesIntegers | kRightIsConstant,
                             table[1] / 8),
      value, table + 2, table[0]);
}

// libFuzzer has these for -fsanitize-coverage=trace-div,trace-gep, so programs that ask for them must link.
void __sanitizer_cov_trace_div4(uint32_t divisor) { compare(divisor, 0U, kRightIsConstant); }
void __sanitizer_cov_trace_div8(uint64_t divisor) { compare(divisor, uint64_t{0}, kRightIsConstant); }
void __sanitizer_cov_trace_gep(std::uintptr_t /*index*/) {}

void __sanitizer_weak_hook_memcmp(void* caller, const void* left, const void* right, size_t size,
                                  int /*result*/) {
  log_bytes(caller, kMemory, left, size, right, size);
}
void __sanitizer_weak_hook_memmem(void* caller, const void* text, size_t text_size, const void* word,
                                  size_t word_size, void* /*result*/) {
  log_bytes(caller, kMemory, text, text_size, word, word_size);
}

#define BEAGLE_TEXT_HOOKS(case_)                                                                        \
  void __sanitizer_weak_hook_str##case_##cmp(void* caller, const char* left, const char* right, int) {  \
    log_bytes(caller, kText, left, SIZE_MAX, right, SIZE_MAX);                                          \
  }                                                                                                     \
  void __sanitizer_weak_hook_strn##case_##cmp(void* caller, const char* left, const char* right,        \
                                              size_t size, int) {                                       \
    log_bytes(caller, kText, left, size, right, size);                                                  \
  }                                                                                                     \
  void __sanitizer_weak_hook_str##case_##str(void* caller, const char* text, const char* word, char*) { \
    log_bytes(caller, kText, text, SIZE_MAX, word, SIZE_MAX);                                           \
  }

BEAGLE_TEXT_HOOKS()
BEAGLE_TEXT_HOOKS(case)
}
