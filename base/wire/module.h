#pragma once

// What instrumented code and the runtime agree on. Changing a layout here needs a new kModuleVersion.

#include <cstdint>

namespace beagle::wire {

inline constexpr std::uint32_t kModuleVersion = 4;
/// See Module::marks.
inline constexpr std::uint32_t kEdgesPerMark = 128;

/// One per instrumented translation unit, emitted by the pass. Both pointers start out at private
/// zeroed storage, so the code runs unchanged with no fuzzer and even with no runtime.
struct Module {
  std::uint32_t version;
  std::uint32_t edge_count;
  /// A hash of the unit's name and functions; the same in every process.
  std::uint64_t id;
  /// One counter per edge. It sticks at 255, so a hot edge never looks cold or unreached.
  std::uint8_t* counters;
  /// Counts loop iterations, which the 8-bit counters cannot: a run's cost without a clock.
  std::uint64_t* ticks;
  /// Since version 2. While this byte is set the code calls the functions of base/wire/comparisons.h. The
  /// modules of one program or library share it.
  std::uint8_t* logging;
  /// Since version 3, in which code that logs also counts its edges. See kForcedSlots.
  const std::uint32_t* forced = nullptr;
  /// Since version 4, and null if the code sets none. On entry a function sets marks[n / kEdgesPerMark] for
  /// each of its counters n, so that the rest of a large map need not be read.
  std::uint8_t* marks = nullptr;
};

/// AFL's marks for a program that uses __AFL_LOOP or __AFL_INIT; each appears in the file with its NUL.
#define BEAGLE_PERSISTENT_SIGNATURE "##SIG_AFL_PERSISTENT##"
#define BEAGLE_DEFERRED_SIGNATURE "##SIG_AFL_DEFER_FORKSRV##"

}  // namespace beagle::wire

// The runtime's entry points. An executable exports them for its libraries, which refer to them weakly.
extern "C" {

/// Called by each module's constructor; points the module at the fuzzer's map if there is a fuzzer.
void __beagle_register_module(beagle::wire::Module* module);

/// __AFL_INIT().
void __afl_manual_init();

/// __AFL_LOOP(limit).
int __afl_persistent_loop(unsigned limit);

/// __AFL_FUZZ_TESTCASE_BUF, which never moves, and __AFL_FUZZ_TESTCASE_LEN, which fills it.
unsigned char* __beagle_input_buffer();
unsigned __beagle_input_length();

/// Tells the fuzzer that a library could not be opened because LD_BIND_NOW is set.
void __beagle_need_lazy_binding();

/// __AFL_FUZZ_INIT() defines this as 1: the program takes input from the two calls above, not from a file.
extern int __afl_sharedmem_fuzzing;
}
