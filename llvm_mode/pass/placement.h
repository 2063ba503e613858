#pragma once

#include <llvm/IR/Function.h>

#include <vector>

namespace beagle::pass {

/// A loop nest without calls, whose iterations can be counted in a register and added up when it ends.
struct RegisterLoop {
  /// The blocks that lead into the nest, and those that only the nest leads to.
  std::vector<llvm::BasicBlock*> entries;
  std::vector<llvm::BasicBlock*> exits;
  std::vector<llvm::BasicBlock*> headers;
  /// Set if the nest is one loop with one empty back edge. That edge is taken once less often than the
  /// header runs, so its counter also waits for the exit.
  llvm::BasicBlock* back_edge = nullptr;
};

/// Where a function's instrumentation goes.
struct Placement {
  /// Blocks that raise a counter each time they run.
  std::vector<llvm::BasicBlock*> counted;
  /// Loop headers that add a tick in memory.
  std::vector<llvm::BasicBlock*> ticking;
  std::vector<RegisterLoop> register_loops;
};

/// Gives each critical edge of `function` a block, so that counting blocks counts edges, and picks the
/// blocks whose counts do not follow from the others'.
[[nodiscard]] Placement place_instrumentation(llvm::Function& function);

}  // namespace beagle::pass
