#pragma once

// What the libFuzzer-harness driver needs of the runtime, beyond base/wire/module.h.

#include <cstddef>
#include <cstdint>

extern "C" {

/// Whether a fuzzer started this process.
int __beagle_is_fuzzing();

/// __AFL_LOOP with no limit and no copy: points at the next input, which is read-only, or returns 0.
int __beagle_next_input(const std::uint8_t** data, std::size_t* size);

/// Wipes the current input's coverage, so that it is not kept.
void __beagle_reject_input();

[[gnu::weak, gnu::visibility("default")]] std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data,
                                                                              std::size_t size,
                                                                              std::size_t max_size,
                                                                              unsigned seed);

/// Never called. The fuzzer is told that it is there.
[[gnu::weak, gnu::visibility("default")]] void LLVMFuzzerCustomCrossOver();
}

namespace beagle::runtime {

inline bool has_custom_mutator() { return LLVMFuzzerCustomMutator != nullptr; }

}  // namespace beagle::runtime
