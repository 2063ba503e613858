// Decides what a libFuzzer harness is to do: run a fuzzer's batches, replay files, or become the engine.

#include "llvm_mode/driver/driver.h"

#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "base/wire/module.h"
#include "llvm_mode/driver/call.h"
#include "llvm_mode/driver/command_line.h"
#include "llvm_mode/driver/engine.h"
#include "llvm_mode/driver/faults.h"
#include "llvm_mode/driver/output.h"
#include "llvm_mode/driver/replay.h"
#include "llvm_mode/runtime/harness.h"
#include "llvm_mode/runtime/sanitizers.h"

extern "C" [[gnu::weak]] int LLVMFuzzerInitialize(int* argc, char*** argv);

int __afl_sharedmem_fuzzing = 1;

namespace fuzzer::driver {
namespace {

namespace libfuzzer = wire::libfuzzer;

/// Gives the value of libfuzzer::kVariable, which the programs that the harness starts must not inherit.
const char* take_purpose() {
  const char* const purpose = std::getenv(libfuzzer::kVariable);
  if (purpose == nullptr) return "";
  ::unsetenv(libfuzzer::kVariable);  // Cannot fail for this name, and leaves the text where it is.
  return purpose;
}

/// What follows `prefix` in `text`, or null.
const char* after(const char* text, const char* prefix) {
  return std::strncmp(text, prefix, std::strlen(prefix)) == 0 ? text + std::strlen(prefix) : nullptr;
}

void initialise(int* argc, char*** argv) {
  if (LLVMFuzzerInitialize == nullptr) return;
  runtime::mark_valid(argc, sizeof *argc);
  runtime::mark_valid(argv, sizeof *argv);
  const InHarness in_harness{2};
  LLVMFuzzerInitialize(argc, argv);
}

void run_batches() {
  __afl_manual_init();
  const std::uint8_t* data = nullptr;
  std::size_t size = 0;
  // A process's first run leaves behind whatever is set up on first use.
  for (bool warm = false;; warm = true) {
    {
      const InHarness mutator_may_run{0};
      if (__beagle_next_input(&data, &size) == 0) return;
    }
    const Call call = call_harness(data, size);
    if (call.rejected) __beagle_reject_input();
    if (call.unfreed && warm) __beagle_note_unfreed_blocks();
  }
}

void replay_for_engine(const CommandLine& line, const char* path, bool known_hang) {
  silence(line.flags.close_fd_mask);
  heed_limits(line.flags);
  report_faults(line.flags, known_hang);
  if (replay(path, {.announce = Announce::kNothing}) && line.flags.detect_leaks != 0) check_for_leaks();
}

void replay_as_libfuzzer(const CommandLine& line) {
  silence(line.flags.close_fd_mask);
  heed_limits(line.flags);
  report_faults(line.flags, false);
  const Replay how{.announce = Announce::kAsLibFuzzer,
                   .times = line.flags.runs > 1 ? line.flags.runs : 1,
                   .checks_leaks = line.flags.detect_leaks != 0};
  say("%s: Running %d inputs %ld time(s) each.\n", line.words[0], line.input_count, how.times);
  replay_inputs(line, how);
}

int drive(int* argc, char*** argv, Test test) {
  const char* const purpose = take_purpose();
  prepare_calls(test);
  redirect_as_afl_asks();
  if (std::getenv("AFL_DRIVER_DONT_DEFER") != nullptr) __afl_manual_init();
  // The harness may add flags, or take away its own.
  initialise(argc, argv);
  const CommandLine line{*argc, *argv};

  if (__beagle_is_fuzzing() != 0) {
    if (std::strcmp(purpose, libfuzzer::kForFuzzing) == 0) {
      silence(line.flags.close_fd_mask);
      heed_limits(line.flags);
    }
    count_blocks_if(line.flags.detect_leaks != 0);
    run_batches();
  } else if (const char* const path = after(purpose, libfuzzer::kForReport)) {
    replay_for_engine(line, path, false);
  } else if (const char* const slow = after(purpose, libfuzzer::kForHang)) {
    replay_for_engine(line, slow, true);
  } else if (std::strcmp(purpose, libfuzzer::kForTriage) == 0) {
    replay_inputs(line, {.announce = Announce::kBriefly});
  } else {
    const bool as_libfuzzer = line.has_fuzzing_flag || __beagle_replaces_libfuzzer != nullptr;
    line.check(as_libfuzzer);
    if (as_libfuzzer && line.needs_engine()) become_engine(*argc, *argv);
    if (as_libfuzzer || line.has_limit) {
      replay_as_libfuzzer(line);
    } else {
      replay_inputs(line, {.announce = Announce::kBriefly});
    }
    say("*** NOTE: fuzzing was not performed; the inputs were only replayed. To fuzz, name folders%s.\n",
        as_libfuzzer ? " and no files" : " and add -max_total_time=SECONDS, or use afl-fuzz");
  }
  return 0;
}

}  // namespace
}  // namespace fuzzer::driver

int LLVMFuzzerRunDriver(int* argc, char*** argv, fuzzer::driver::Test test) {
  // The fuzzer looks for these in the file. A volatile use keeps them through any linker's clean-up.
  [[maybe_unused]] const char* volatile signature = BEAGLE_PERSISTENT_SIGNATURE;
  signature = BEAGLE_DEFERRED_SIGNATURE;
  const fuzzer::driver::InDriver in_driver;
  return fuzzer::driver::drive(argc, argv, test);
}
