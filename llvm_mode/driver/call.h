#pragma once

#include "llvm_mode/driver/driver.h"

// One call of the harness, and the faults that only its caller can see.
namespace fuzzer::driver {

/// Comes first. From now on exit() during a call is a fault.
void prepare_calls(Test test);
/// From now on so are an allocation past the flags' limit, and a change to the input.
void heed_limits(const wire::libfuzzer::Flags& flags);
/// Lets Call::unfreed be set, in a program that has LeakSanitizer.
void count_blocks_if(bool wanted);

struct Call {
  /// The harness does not want the input kept.
  bool rejected;
  /// It has allocated more blocks than it freed.
  bool unfreed;
};

/// The harness gets a block of exactly the input's size, so that a sanitizer sees a one-byte over-read.
Call call_harness(const std::uint8_t* data, std::size_t size);

/// Odd during a call, and different for each. Any thread may ask.
[[nodiscard]] std::uint64_t call_number();

/// While it lives, MemorySanitizer takes what the driver passes to the C library for initialised.
struct InDriver {
  InDriver();
  InDriver(const InDriver&) = delete;
  InDriver& operator=(const InDriver&) = delete;
  ~InDriver();
};

/// Undoes an InDriver for one call into the program, with that many arguments.
struct InHarness {
  explicit InHarness(std::size_t arguments);
  InHarness(const InHarness&) = delete;
  InHarness& operator=(const InHarness&) = delete;
  ~InHarness();
};

}  // namespace fuzzer::driver
