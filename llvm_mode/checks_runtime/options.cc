// The sanitizers' defaults in a checking build. afl-cc renames a program's own functions of these names.

#include <cstddef>
#include <initializer_list>

#include "base/wire/checking.h"

namespace {

constexpr std::size_t kMaxLength = 4096;
constexpr const char* kAllocationLimit = "max_allocation_size_mb=" BEAGLE_LARGEST_ALLOCATION_MB;

/// Runs before libc can be called. The last setting of a key counts.
const char* join(char (&text)[kMaxLength], const char* (*programs)(), const char* ours, const char* more) {
  std::size_t length = 0;
  for (const char* part : {programs != nullptr ? programs() : "", ours, more}) {
    while (*part != '\0' && length < kMaxLength - 2) text[length++] = *part++;
    if (length < kMaxLength - 1) text[length++] = ':';
  }
  return text;
}

}  // namespace

#define BEAGLE_DEFAULTS(sanitizer, ours, more)                                              \
  extern "C" [[gnu::weak]] const char* __beagle_programs_##sanitizer##_options();           \
  extern "C" [[gnu::visibility("default")]] const char* __##sanitizer##_default_options() { \
    static char text[kMaxLength];                                                           \
    return join(text, __beagle_programs_##sanitizer##_options, ours, more);                 \
  }

// AddressSanitizer would take all faults in memcpy() for one, and give up after 25 places. A symbol that is
// in both the program and its library is no fault of an input.
BEAGLE_DEFAULTS(asan, "halt_on_error=0:suppress_equal_pcs=0:detect_odr_violation=0", kAllocationLimit)
BEAGLE_DEFAULTS(msan, "halt_on_error=0", kAllocationLimit)
BEAGLE_DEFAULTS(tsan, "halt_on_error=0", kAllocationLimit)
BEAGLE_DEFAULTS(lsan, "", kAllocationLimit)
BEAGLE_DEFAULTS(ubsan, "halt_on_error=0:print_stacktrace=1:report_error_type=1", "")
