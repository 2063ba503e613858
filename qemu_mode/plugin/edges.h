#pragma once

// Edge coverage as AFL counts it: each block has a hash, and an edge's counter is found from the hashes of
// its two ends. They depend only on the file's name and the block's place in it, so all processes agree.

#include <cstdint>

#include "llvm_mode/runtime/connection.h"
#include "qemu_mode/plugin/qemu_api.h"

namespace beagle::qemu::edges {

/// Sizes the map for the program, and tells the fuzzer.
void prepare(const runtime::Connection& fuzzer, bool cover_libraries);

[[nodiscard]] bool covers(std::uint64_t address);
void instrument(Block* block);

/// Nothing is counted before this, so a fork server never touches the map.
void start_counting();

/// QEMU begins a new block at an instruction that runs again after a fault. That is no edge.
void will_retry(std::uint64_t address);

/// Where this thread's next edge starts.
[[nodiscard]] std::uint32_t position();
void set_position(std::uint32_t position);

}  // namespace beagle::qemu::edges
