#pragma once

#include <llvm/IR/Function.h>

// A function's twin is a copy that runs in its place while comparisons are logged. Ordinary runs then pay one
// test for each call, and nothing for each comparison.
namespace beagle::pass {

/// False if a copy would not behave alike, or if `function` may already be running when logging begins.
[[nodiscard]] bool can_have_twin(const llvm::Function& function);

/// The copy is made to compile quickly: it has no debug information, optimisation or address checks.
[[nodiscard]] llvm::Function& make_twin(llvm::Function& function);

/// Makes `function` begin by jumping to `twin` if the byte at `flag` is set.
void divert_to_twin(llvm::Function& function, llvm::Function& twin, llvm::Constant* flag);

/// Moves what follows `position` to a new block, and gives the end of a block before it that runs only if the
/// byte at `flag` is set.
[[nodiscard]] llvm::Instruction* branch_on_flag(llvm::Instruction& position, llvm::Constant* flag);

}  // namespace beagle::pass
