#include "llvm_mode/pass/placement.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <optional>

namespace beagle::pass {
namespace {

using llvm::BasicBlock;

/// Whether `block` runs other code, which may exit, throw or crash before the block's successors count.
bool makes_call(const BasicBlock* block) {
  return llvm::any_of(*block, [](const llvm::Instruction& instruction) {
    return llvm::isa<llvm::CallBase>(instruction) &&
           (!llvm::isa<llvm::IntrinsicInst>(instruction) || llvm::isa<llvm::MemIntrinsic>(instruction));
  });
}

const llvm::Instruction& first_real_instruction(const BasicBlock& block) {
  return *block.getFirstNonPHIOrDbgOrLifetime();
}

/// Its count is the sum of its successors' counts.
bool implied_by_successors(const BasicBlock& block) {
  return !llvm::succ_empty(&block) && !makes_call(&block) &&
         llvm::all_of(llvm::successors(&block),
                      [&](const BasicBlock* next) { return next->getUniquePredecessor() == &block; });
}

/// Its count is the sum of its several predecessors' counts.
bool implied_by_predecessors(const BasicBlock& block) {
  return block.getUniquePredecessor() == nullptr &&
         llvm::all_of(llvm::predecessors(&block),
                      [&](const BasicBlock* previous) { return previous->getUniqueSuccessor() == &block; });
}

/// Returning from a call is no decision of this function's, unless it has a handler for the call.
bool merely_follows_call(const BasicBlock& block) {
  const BasicBlock* previous = block.getUniquePredecessor();
  const auto* call = previous ? llvm::dyn_cast<llvm::InvokeInst>(previous->getTerminator()) : nullptr;
  if (call == nullptr || call->getNormalDest() != &block) return false;
  const llvm::LandingPadInst* pad = call->getLandingPadInst();
  return pad != nullptr && pad->getNumClauses() == 0;
}

/// The optimiser enters an __AFL_LOOP by one edge and repeats it by another. Counting them would make an
/// input's coverage depend on whether it came first.
bool starts_persistent_iteration(const BasicBlock& block) {
  const BasicBlock* previous = block.getUniquePredecessor();
  return previous != nullptr && llvm::any_of(*previous, [](const llvm::Instruction& instruction) {
           const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
           return call != nullptr &&
                  call->getCalledOperand()->stripPointerCasts()->getName().contains("__afl_persistent_loop");
         });
}

bool needs_counter(const BasicBlock& block) {
  if (block.isEntryBlock()) return true;
  if (block.getFirstInsertionPt() == block.end()) return false;
  if (llvm::isa<llvm::UnreachableInst>(first_real_instruction(block))) return false;
  return !implied_by_successors(block) && !implied_by_predecessors(block) && !merely_follows_call(block) &&
         !starts_persistent_iteration(block);
}

std::optional<RegisterLoop> as_register_loop(const llvm::Loop& loop) {
  if (llvm::any_of(loop.blocks(), makes_call) || loop.hasNoExitBlocks() || !loop.hasDedicatedExits()) {
    return std::nullopt;
  }
  RegisterLoop result;
  for (BasicBlock* previous : llvm::predecessors(loop.getHeader())) {
    if (!loop.contains(previous)) result.entries.push_back(previous);
  }
  llvm::SmallVector<BasicBlock*, 4> exits;
  loop.getUniqueExitBlocks(exits);
  result.exits.assign(exits.begin(), exits.end());
  for (const llvm::Loop* inner : loop.getLoopsInPreorder()) result.headers.push_back(inner->getHeader());

  BasicBlock* latch = loop.getLoopLatch();
  if (loop.isInnermost() && latch != nullptr && latch->getUniqueSuccessor() != nullptr &&
      first_real_instruction(*latch).isTerminator() && needs_counter(*latch)) {
    result.back_edge = latch;
  }
  return result;
}

void place_ticks(const llvm::Loop& loop, Placement& placement) {
  if (std::optional<RegisterLoop> nest = as_register_loop(loop)) {
    if (nest->back_edge != nullptr) placement.counted.erase(llvm::find(placement.counted, nest->back_edge));
    placement.register_loops.push_back(std::move(*nest));
    return;
  }
  placement.ticking.push_back(loop.getHeader());
  for (const llvm::Loop* inner : loop) place_ticks(*inner, placement);
}

}  // namespace

Placement place_instrumentation(llvm::Function& function) {
  // The cases of a switch that share their code are one edge.
  llvm::SplitAllCriticalEdges(
      function, llvm::CriticalEdgeSplittingOptions{}.setMergeIdenticalEdges().setIgnoreUnreachableDests());
  Placement placement;
  for (BasicBlock& block : function) {
    if (needs_counter(block)) placement.counted.push_back(&block);
  }
  const llvm::DominatorTree dominators{function};
  const llvm::LoopInfo loops{dominators};
  for (const llvm::Loop* loop : loops) place_ticks(*loop, placement);
  return placement;
}

}  // namespace beagle::pass
