#pragma once

#include <cstddef>
#include <cstdint>

#include "base/wire/libfuzzer.h"
#include "llvm_mode/runtime/sanitizers.h"

// Services that group crashes pass over the frames in libFuzzer's namespace, so the driver is in it too.
namespace fuzzer::driver {

namespace wire = beagle::wire;
namespace runtime = beagle::runtime;

/// The harness: LLVMFuzzerTestOneInput, or what a program's own main() passes.
using Test = int (*)(const std::uint8_t* data, std::size_t size);

}  // namespace fuzzer::driver

extern "C" {
int LLVMFuzzerRunDriver(int* argc, char*** argv, fuzzer::driver::Test test);

/// Only libBeagleFuzzer.a has it: BEAGLE_LIBFUZZER_SIGNATURE.
[[gnu::weak]] extern const char __beagle_replaces_libfuzzer[];
}
