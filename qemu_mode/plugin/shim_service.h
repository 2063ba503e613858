#pragma once

// The plugin's side of what the shim does: warming, the guard of a rewinding looper, and its batches.

#include <cstdint>

#include "qemu_mode/plugin/qemu_api.h"

namespace beagle::qemu::shim_service {

[[nodiscard]] bool start();

void on_translation(Block* block);

/// `arguments` are the call's first four.
void on_system_call(std::int64_t number, const std::uint64_t (&arguments)[4]);

}  // namespace beagle::qemu::shim_service
