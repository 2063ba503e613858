// Keeps the optimiser away from a checking build's largest functions: clang
// -fpass-plugin=beagle-size-limit.so. With a check at each operation, one unrolled loop can take the register
// allocator minutes.

#include <llvm/Config/llvm-config.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#if __has_include(<llvm/Plugins/PassPlugin.h>)
#include <llvm/Plugins/PassPlugin.h>
#else
#include <llvm/Passes/PassPlugin.h>
#endif

namespace beagle::checking {
namespace {

/// A function of this size takes a few seconds.
constexpr unsigned kMaxInstructions = 20'000;

struct LimitSize : llvm::PassInfoMixin<LimitSize> {
  static llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager& /*analyses*/) {
    for (llvm::Function& function : module) {
      if (function.getInstructionCount() <= kMaxInstructions || function.hasOptSize() ||
          function.hasFnAttribute(llvm::Attribute::AlwaysInline)) {
        continue;
      }
      function.addFnAttr(llvm::Attribute::OptimizeNone);
      function.addFnAttr(llvm::Attribute::NoInline);
    }
    return llvm::PreservedAnalyses::all();
  }
};

void register_pass(llvm::PassBuilder& builder) {
  const auto add = [](llvm::ModulePassManager& passes, auto...) { passes.addPass(LimitSize{}); };
  builder.registerPipelineStartEPCallback(add);
  // For those that have grown by inlining.
  builder.registerOptimizerLastEPCallback(add);
}

}  // namespace
}  // namespace beagle::checking

extern "C" [[gnu::visibility("default")]] llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "beagle-size-limit", LLVM_VERSION_STRING, beagle::checking::register_pass};
}
