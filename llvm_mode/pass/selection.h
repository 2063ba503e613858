#pragma once

#include <llvm/IR/Module.h>

namespace beagle::pass {

/// Marks the functions that the user's allow and deny lists leave out, as no_sanitize("coverage") does. Call
/// before inlining: it keeps such code and the rest from being inlined into each other.
void select_functions(llvm::Module& module);

}  // namespace beagle::pass
