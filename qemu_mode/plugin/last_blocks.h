#pragma once

// A plugin is not told of a fatal signal. So when an input is replayed for triage, each block notes in shared
// memory that it runs, and what is left there afterwards is where the guest ended.

#include "base/wire/qemu.h"
#include "qemu_mode/plugin/qemu_api.h"

namespace beagle::qemu::last_blocks {

void instrument(Block* block, wire::Emulation& shared);

}  // namespace beagle::qemu::last_blocks
