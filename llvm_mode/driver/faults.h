#pragma once

#include "llvm_mode/driver/driver.h"

// Ends a run that has gone wrong in a way that no sanitizer reports.
namespace fuzzer::driver {

enum class Fault { kError, kTimeout, kOutOfMemory };

/// Prints `what` as libFuzzer does. After report_faults() it adds the stack and exits with libFuzzer's
/// status; until then it aborts, which is what a fuzzer and its triage look for.
[[noreturn]] void fail(Fault fault, const char* what);

/// For a replay. From now on a deadly signal fails too, and so does a call past the flags' time or memory.
/// For a `known_hang` it waits only a moment.
void report_faults(const wire::libfuzzer::Flags& flags, bool known_hang);

[[nodiscard]] bool can_check_for_leaks();
/// Needs report_faults(). Returns only if there is none.
void check_for_leaks();
/// After report_faults(), fails if the process has ever been larger than it may be.
void check_peak_memory();

}  // namespace fuzzer::driver
