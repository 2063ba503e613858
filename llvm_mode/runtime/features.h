#pragma once

#include "llvm_mode/runtime/connection.h"

namespace beagle::runtime {

/// Forgets the extra features so far. The first call starts recording them, and measures stacks from its
/// caller.
void reset_features();

/// Moves them from the program's own memory into the map. Weak, since QEMU's guests have none.
[[gnu::weak]] void publish_features(const Connection& fuzzer);

}  // namespace beagle::runtime
