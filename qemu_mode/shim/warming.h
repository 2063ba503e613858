#pragma once

// What a child translates dies with it, and translating is most of a short run. So a server translates the
// blocks that its children have needed, without running them: a signal handler returns to the block, and the
// plugin raises the signal again as soon as QEMU has translated it.

namespace beagle::qemu {

/// QEMU does not promise to take the signal before the block's first instruction, so this tries it on a
/// harmless block. Call it once.
[[nodiscard]] bool warming_works();

void warm_cache();

}  // namespace beagle::qemu
