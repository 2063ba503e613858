#include "llvm_mode/pass/twin.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "llvm_mode/pass/ir.h"

namespace beagle::pass {
namespace {

using llvm::Attribute;
using llvm::BasicBlock;

bool forbids_twin(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  if (call == nullptr) return false;
  const llvm::Value* callee = call->getCalledOperand()->stripPointerCasts();
  if (const auto* assembly = llvm::dyn_cast<llvm::InlineAsm>(callee)) {
    // A label or a directive may define a symbol.
    return llvm::StringRef{assembly->getAsmString()}.find_first_of(":.=") != llvm::StringRef::npos;
  }
  return call->isMustTailCall() || callee->getName().contains("__afl_manual_init") ||
         callee->getName().contains("__afl_persistent_loop");
}

void copy_body(llvm::Function& from, llvm::Function& to) {
  llvm::ValueToValueMapTy copies;
  for (llvm::Argument& argument : from.args()) copies[&argument] = to.getArg(argument.getArgNo());
  llvm::SmallVector<BasicBlock*, 32> blocks;
  for (BasicBlock& block : from) {
    blocks.push_back(llvm::CloneBasicBlock(&block, copies, "", &to));
    copies[&block] = blocks.back();
  }
  llvm::stripDebugInfo(to);
  llvm::remapInstructionsInBlocks(blocks, copies);
}

/// An allocation outside the entry block would be made at run time.
llvm::Instruction& gather_allocations(BasicBlock& entry) {
  auto position = entry.begin();
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(entry)) {
    const auto* allocation = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    if (allocation == nullptr || !allocation->isStaticAlloca()) continue;
    if (&instruction == &*position) {
      ++position;
    } else {
      instruction.moveBefore(entry, position);
    }
  }
  return *position;
}

}  // namespace

bool can_have_twin(const llvm::Function& function) {
  return !function.isVarArg() && function.getName() != "main" &&
         llvm::none_of(function, [](const BasicBlock& block) { return block.hasAddressTaken(); }) &&
         llvm::none_of(llvm::instructions(function), forbids_twin);
}

llvm::Function& make_twin(llvm::Function& function) {
  llvm::Module& module = *function.getParent();
  llvm::Function& twin =
      *llvm::Function::Create(function.getFunctionType(), llvm::GlobalValue::InternalLinkage,
                              function.getName() + ".logging", module);
  twin.setCallingConv(function.getCallingConv());
  twin.setAttributes(function.getAttributes());
  if (function.hasPersonalityFn()) twin.setPersonalityFn(function.getPersonalityFn());
  for (const Attribute::AttrKind kind :
       {Attribute::AlwaysInline, Attribute::OptimizeForSize, Attribute::MinSize, Attribute::SanitizeAddress,
        Attribute::SanitizeThread}) {
    twin.removeFnAttr(kind);
  }
  for (const Attribute::AttrKind kind :
       {Attribute::NoInline, Attribute::OptimizeNone, Attribute::NoSanitizeCoverage}) {
    twin.addFnAttr(kind);
  }
  twin.setSectionPrefix("unlikely");  // Away from the pages that ordinary runs touch.
  // The linker then drops it with a duplicate of the function, unless the call has been inlined elsewhere.
  const bool optimised_at_link_time = module.getModuleFlag("EnableSplitLTOUnit") != nullptr;
  if (!optimised_at_link_time) twin.setComdat(function.getComdat());
  copy_body(function, twin);
  return twin;
}

llvm::Instruction* branch_on_flag(llvm::Instruction& position, llvm::Constant* flag) {
  Builder builder{position.getContext()};
  builder.SetInsertPoint(&position);
  llvm::Value* set = builder.CreateIsNotNull(builder.CreateLoad(builder.getInt8Ty(), flag));
  llvm::MDNode* rarely = llvm::MDBuilder{position.getContext()}.createBranchWeights(1, 1U << 20);
  return llvm::SplitBlockAndInsertIfThen(set, &position, false, rarely);
}

void divert_to_twin(llvm::Function& function, llvm::Function& twin, llvm::Constant* flag) {
  llvm::Instruction* end = branch_on_flag(gather_allocations(function.getEntryBlock()), flag);
  // Unlike the rest, the call is MemorySanitizer's business: it must pass on what it knows of the arguments.
  llvm::IRBuilder<> builder{end};
  llvm::SmallVector<llvm::Value*, 8> arguments;
  for (llvm::Argument& argument : function.args()) arguments.push_back(&argument);
  llvm::CallInst* call = builder.CreateCall(&twin, arguments);
  call->setCallingConv(twin.getCallingConv());
  call->setAttributes(twin.getAttributes().removeFnAttributes(function.getContext()));
  call->setTailCall(
      llvm::none_of(function.args(), [](const llvm::Argument& each) { return each.hasByValAttr(); }));
  if (call->getType()->isVoidTy()) {
    builder.CreateRetVoid();
  } else {
    builder.CreateRet(call);
  }
  end->eraseFromParent();
}

}  // namespace beagle::pass
