#pragma once

// What the fork servers learn from their children, through memory that all of them share: which blocks to
// translate ahead of time, and where the guest makes system calls.

#include <cstdint>

#include "qemu_mode/plugin/guest.h"

namespace beagle::qemu::lessons {

/// Comes before any fork.
[[nodiscard]] bool reserve();

/// Only such code is learnt about: whatever else a child runs, its server may not have.
void add_lasting_code(Range code);

void translated_in_child(std::uint64_t address);
void translated_in_server(std::uint64_t address);
void translations_dropped();

/// A block that this server has certainly not translated, or 0.
[[nodiscard]] std::uint64_t next_cold_block();

/// `site` is the address after the instruction. Gives false if it cannot be learnt.
bool add_call_site(std::uint64_t site);
/// 0 after the last.
[[nodiscard]] std::uint64_t call_site(std::uint64_t index);

}  // namespace beagle::qemu::lessons
