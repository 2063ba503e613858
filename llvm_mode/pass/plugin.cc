// Hooks Beagle into clang's pipeline: clang -fpass-plugin=beagle-pass.so.

#include <llvm/Config/llvm-config.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Passes/PassBuilder.h>
#if __has_include(<llvm/Plugins/PassPlugin.h>)
#include <llvm/Plugins/PassPlugin.h>
#else
#include <llvm/Passes/PassPlugin.h>
#endif

#include "llvm_mode/pass/instrument.h"
#include "llvm_mode/pass/selection.h"

namespace beagle::pass {
namespace {

/// Stops the optimiser from folding `a && b` into one branch, or a branch into a select. Each fold would
/// take away an edge that tells the fuzzer it is getting closer. It also keeps calls such as abort() apart,
/// since two bugs would otherwise share one address and no line.
struct KeepBranches : llvm::PassInfoMixin<KeepBranches> {
  static llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager& /*analyses*/) {
    for (llvm::Function& function : module) {
      if (!function.isDeclaration()) function.addFnAttr(llvm::Attribute::OptForFuzzing);
      for (llvm::Instruction& instruction : llvm::instructions(function)) {
        auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
        if (call != nullptr && call->doesNotReturn()) call->addFnAttr(llvm::Attribute::NoMerge);
      }
    }
    return llvm::PreservedAnalyses::all();
  }
};

struct SelectFunctions : llvm::PassInfoMixin<SelectFunctions> {
  static llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager& /*analyses*/) {
    select_functions(module);
    return llvm::PreservedAnalyses::all();
  }
  static bool isRequired() { return true; }
};

struct CountEdges : llvm::PassInfoMixin<CountEdges> {
  static llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager& /*analyses*/) {
    return instrument(module) ? llvm::PreservedAnalyses::none() : llvm::PreservedAnalyses::all();
  }
  static bool isRequired() { return true; }
};

// The callbacks' other parameters differ between LLVM versions.
void register_passes(llvm::PassBuilder& builder) {
  builder.registerPipelineStartEPCallback([](llvm::ModulePassManager& passes, auto...) {
    passes.addPass(SelectFunctions{});
    passes.addPass(KeepBranches{});
  });
  // Last, so that counters hinder no optimisation and none is spent on code that goes away.
  builder.registerOptimizerLastEPCallback(
      [](llvm::ModulePassManager& passes, auto...) { passes.addPass(CountEdges{}); });
}

}  // namespace
}  // namespace beagle::pass

extern "C" [[gnu::visibility("default")]] llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "beagle", LLVM_VERSION_STRING, beagle::pass::register_passes};
}
