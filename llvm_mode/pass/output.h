#pragma once

#include <llvm/IR/Function.h>

namespace beagle::pass {

/// Lets the calls that base/wire/output.h describes be skipped. Call it last, so that the new branches have
/// no counters and the twin has no such branches.
void let_output_be_skipped(llvm::Function& function);

}  // namespace beagle::pass
