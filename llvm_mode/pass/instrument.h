#pragma once

#include <llvm/IR/Module.h>

namespace beagle::pass {

/// Adds edge counters, loop ticks and comparison logging to `module`, with the wire::Module that describes
/// them and a constructor that registers it. Functions that already have counters are left alone. Returns
/// whether anything changed.
bool instrument(llvm::Module& module);

}  // namespace beagle::pass
