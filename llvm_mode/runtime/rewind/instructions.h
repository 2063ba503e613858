#pragma once

// As much of x86-64's encoding as it takes to move the instructions around a system call.

#include <cstdint>

namespace beagle::runtime {

/// The size of the instruction at `code` if it does the same at any address, and otherwise 0. It knows only
/// what compilers put after a system call: moves, arithmetic, comparisons, pops and no-ops.
[[nodiscard]] std::uint32_t movable_size(const std::uint8_t* code);

/// Whether `code` starts with something that assemblers put between functions.
[[nodiscard]] bool is_padding(const std::uint8_t* code);

}  // namespace beagle::runtime
