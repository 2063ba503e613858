#pragma once

#include <cstdint>

#include "base/wire/comparisons.h"

// What the hooks for plain clang's code share.
namespace beagle::hooks {

/// wire::Module::logging, for all such code.
[[gnu::visibility("hidden")]] extern std::uint8_t logging;
/// Comparisons made in this run. They stand in for the loop iterations that Beagle's own pass counts.
[[gnu::visibility("hidden")]] extern std::uint64_t ticks;

/// Logs a call of memcmp(), strcmp() or their like, which `caller` made.
[[gnu::visibility("hidden")]] void log_bytes(const void* caller, wire::OperandForm form, const void* left,
                                             std::uint64_t left_limit, const void* right,
                                             std::uint64_t right_limit);

}  // namespace beagle::hooks
