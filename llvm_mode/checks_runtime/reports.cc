// Stands between the checks and the sanitizers' reports. Under the fuzzer a report only sets a counter.
//
// Reports from interceptors and allocators have no public hook that can stop them, so their inner functions
// are wrapped. A report that gets past those still sets its counter, and ends the run.

#include <csignal>
#include <cstdint>
#include <cstdlib>

#include "llvm_mode/checks_runtime/sites.h"
#include "llvm_mode/checks_runtime/wrap.h"
#include "llvm_mode/runtime/harness.h"

extern "C" {
[[gnu::weak, gnu::visibility("default")]] void __sanitizer_print_stack_trace();
[[gnu::weak, gnu::visibility("default")]] void __msan_set_keep_going(int keep_going);
[[gnu::weak, gnu::visibility("default")]] int __tsan_get_report_mop(const void* report, unsigned long index,
                                                                    int* thread, void** address, int* size,
                                                                    int* writes, int* atomic, void** trace,
                                                                    unsigned long trace_size);
[[gnu::weak, gnu::visibility("default")]] int __tsan_get_report_data(
    const void* report, const char** description, int* count, int* stacks, int* accesses, int* locations,
    int* mutexes, int* threads, int* unique_threads, void** sleep_trace, unsigned long trace_size);
[[gnu::weak, gnu::visibility("default")]] int __tsan_get_report_stack(const void* report, unsigned long index,
                                                                      void** trace, unsigned long trace_size);
}

namespace beagle::checks {

/// Any argument that travels in an integer register.
using Word = std::uintptr_t;

namespace {

/// The next stack to be printed is that of a request which MemorySanitizer has refused.
bool stack_is_missing;

bool is_fuzzing() { return __beagle_is_fuzzing() != 0; }

/// Inlined, so that the return address is the program's.
[[gnu::always_inline]] inline bool count_callers_fault(Kind kind) {
  return count_fault(site_at(kind, __builtin_return_address(0)));
}

[[noreturn]] void end_run() {
  std::signal(SIGABRT, SIG_DFL);  // A handler could turn the finding into an ordinary exit.
  std::abort();
}

}  // namespace

// Every sanitizer.

BEAGLE_WRAP(void, write, "_ZN11__sanitizer8RawWriteEPKc", const char* text) {
  if (!is_fuzzing()) real_write(text);
}

/// An allocator asks this when it refuses a request, and makes a fatal report if the answer is no.
BEAGLE_WRAP(bool, may_return_null, "_ZN11__sanitizer22AllocatorMayReturnNullEv", void) {
  count_fault(site_of_caller(Kind::kAllocation));
  stack_is_missing = !is_fuzzing() && __msan_set_keep_going != nullptr;
  return is_fuzzing();
}

/// MemorySanitizer takes the stack of a request only when it tracks origins.
BEAGLE_WRAP(void, print_stack, "_ZNK11__sanitizer10StackTrace5PrintEv", const void* stack) {
  if (!stack_is_missing) return real_print_stack(stack);
  stack_is_missing = false;
  __sanitizer_print_stack_trace();
}

// AddressSanitizer.

BEAGLE_WRAP(void, bad_access, "_ZN6__asan18ReportGenericErrorEmmmmbmjb", const void* pc, Word bp, Word sp,
            Word address, bool writes, Word size, unsigned experiment, bool fatal) {
  if (count_fault(site_at(Kind::kAccess, pc)))
    real_bad_access(pc, bp, sp, address, writes, size, experiment, fatal);
}

#define BEAGLE_HEAP_REPORT(name, symbol)                                            \
  BEAGLE_WRAP(void, name, symbol, Word a, Word b, Word c, Word d, Word e, Word f) { \
    if (count_fault(site_of_caller(Kind::kHeap))) real_##name(a, b, c, d, e, f);    \
  }

BEAGLE_HEAP_REPORT(double_free, "_ZN6__asan16ReportDoubleFreeEmPN11__sanitizer18BufferedStackTraceE")
BEAGLE_HEAP_REPORT(bad_free, "_ZN6__asan21ReportFreeNotMallocedEmPN11__sanitizer18BufferedStackTraceE")
BEAGLE_HEAP_REPORT(
    wrong_free, "_ZN6__asan23ReportAllocTypeMismatchEmPN11__sanitizer18BufferedStackTraceENS_9AllocTypeES3_")
BEAGLE_HEAP_REPORT(wrong_delete,
                   "_ZN6__asan27ReportNewDeleteTypeMismatchEmmmPN11__sanitizer18BufferedStackTraceE")
BEAGLE_HEAP_REPORT(
    overlap,
    "_ZN6__asan39ReportStringFunctionMemoryRangesOverlapEPKcS1_mS1_mPN11__sanitizer18BufferedStackTraceE")

extern "C" [[gnu::visibility("default")]] void __asan_on_error() {
  if (!is_fuzzing()) return static_cast<void>(count_fault(0));
  count_fault(site_of_caller(Kind::kHeap));
  end_run();
}

// UndefinedBehaviorSanitizer.

#define BEAGLE_UNDEFINED(name)                                                       \
  BEAGLE_WRAP(void, name, "__ubsan_handle_" #name, Word a, Word b, Word c, Word d) { \
    if (count_callers_fault(Kind::kUndefined)) real_##name(a, b, c, d);              \
  }

BEAGLE_UNDEFINED(add_overflow)
BEAGLE_UNDEFINED(sub_overflow)
BEAGLE_UNDEFINED(mul_overflow)
BEAGLE_UNDEFINED(negate_overflow)
BEAGLE_UNDEFINED(divrem_overflow)
BEAGLE_UNDEFINED(shift_out_of_bounds)
BEAGLE_UNDEFINED(out_of_bounds)
BEAGLE_UNDEFINED(type_mismatch_v1)
BEAGLE_UNDEFINED(alignment_assumption)
BEAGLE_UNDEFINED(vla_bound_not_positive)
BEAGLE_UNDEFINED(float_cast_overflow)
BEAGLE_UNDEFINED(load_invalid_value)
BEAGLE_UNDEFINED(invalid_builtin)
BEAGLE_UNDEFINED(nonnull_arg)
BEAGLE_UNDEFINED(nonnull_return_v1)

/// Adding 0 to a null pointer is everywhere in C, does no harm, and is defined in C++.
BEAGLE_WRAP(void, pointer_overflow, "__ubsan_handle_pointer_overflow", Word data, Word base, Word result) {
  if ((base | result) != 0 && count_callers_fault(Kind::kUndefined))
    real_pointer_overflow(data, base, result);
}

/// No code follows these calls.
#define BEAGLE_DEAD_END(name)                                            \
  BEAGLE_WRAP(void, name, "__ubsan_handle_" #name, Word data) {          \
    if (count_callers_fault(Kind::kUndefined)) return real_##name(data); \
    end_run();                                                           \
  }

BEAGLE_DEAD_END(builtin_unreachable)
BEAGLE_DEAD_END(missing_return)

// MemorySanitizer.

BEAGLE_WRAP(void, warning, "__msan_warning", void) {
  if (count_callers_fault(Kind::kUninitialised)) real_warning();
}

BEAGLE_WRAP(void, warning_with_origin, "__msan_warning_with_origin", unsigned origin) {
  if (count_callers_fault(Kind::kUninitialised)) real_warning_with_origin(origin);
}

/// A very long function calls these at every check.
#define BEAGLE_MAYBE_WARNING(size, Shadow)                                                           \
  BEAGLE_WRAP(void, maybe_##size, "__msan_maybe_warning_" #size, Shadow shadow, unsigned origin) {   \
    if (shadow != 0 && count_callers_fault(Kind::kUninitialised)) real_maybe_##size(shadow, origin); \
  }

BEAGLE_MAYBE_WARNING(1, std::uint8_t)
BEAGLE_MAYBE_WARNING(2, std::uint16_t)
BEAGLE_MAYBE_WARNING(4, std::uint32_t)
BEAGLE_MAYBE_WARNING(8, std::uint64_t)

BEAGLE_WRAP(void, bad_argument, "_ZN6__msan22PrintWarningWithOriginEmmj", const void* pc, Word bp,
            unsigned origin) {
  // The interceptor would end the run now, if the environment says to halt on errors.
  if (is_fuzzing()) __msan_set_keep_going(1);
  if (count_fault(site_at(Kind::kArgument, pc))) real_bad_argument(pc, bp, origin);
}

// ThreadSanitizer.

/// Gives whether to keep quiet.
[[gnu::visibility("default")]] bool on_race(const void* report,
                                            bool suppressed) asm("_ZN6__tsan8OnReportEPKNS_10ReportDescEb");

bool on_race(const void* report, bool suppressed) {
  if (suppressed) return true;
  const char* description = nullptr;
  int stacks = 0;
  int accesses = 0;
  int unused = 0;
  void* top = nullptr;
  __tsan_get_report_data(report, &description, &unused, &stacks, &accesses, &unused, &unused, &unused,
                         &unused, &top, 0);
  // A sum, since either side of a race may come first.
  Site site = site_at(Kind::kRace, description);
  for (int index = 0; index < accesses + stacks; ++index) {
    // An interceptor has the first frame, and its caller the second.
    void* frames[2] = {};
    if (index < accesses) {
      __tsan_get_report_mop(report, static_cast<unsigned>(index), &unused, &top, &unused, &unused, &unused,
                            frames, 2);
    } else {
      __tsan_get_report_stack(report, static_cast<unsigned>(index - accesses), frames, 2);
    }
    site += site_at(Kind::kRace, frames[is_in_sanitizer(frames[0]) ? 1 : 0]);
  }
  return !count_fault(site);
}

}  // namespace beagle::checks
