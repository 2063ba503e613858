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

/// Sets wire::kUnfreed for the current input.
void __beagle_note_unfreed_blocks();

/// Has the fuzzer do what LLVMFuzzerMutate() promises. Changes nothing unless the fuzzer called the mutator.
std::size_t __beagle_mutate(std::uint8_t* data, std::size_t size, std::size_t max_size);

[[gnu::weak, gnu::visibility("default")]] std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data,
                                                                              std::size_t size,
                                                                              std::size_t max_size,
                                                                              unsigned seed);

[[gnu::weak, gnu::visibility("default")]] std::size_t LLVMFuzzerCustomCrossOver(
    const std::uint8_t* first, std::size_t first_size, const std::uint8_t* second, std::size_t second_size,
    std::uint8_t* result, std::size_t max_size, unsigned seed);
}

namespace beagle::runtime {

inline bool has_custom_mutator() { return LLVMFuzzerCustomMutator != nullptr; }

}  // namespace beagle::runtime
