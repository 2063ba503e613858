#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace beagle::pass {

/// Later versions of LLVM have one pointer type, and ignore `element`.
[[nodiscard]] llvm::PointerType* pointer_to(llvm::Type* element, unsigned address_space = 0);

/// Gives `instruction` an empty metadata node.
void tag(llvm::Instruction& instruction, llvm::StringRef kind);

/// The sanitizers run after this pass, and must leave its code alone.
class Builder : public llvm::IRBuilder<llvm::ConstantFolder, llvm::IRBuilderCallbackInserter> {
 public:
  explicit Builder(llvm::LLVMContext& context);
};

/// The reference is weak, so a library links under -z defs and loads into any program.
[[nodiscard]] llvm::FunctionCallee runtime_function(llvm::Module& module, llvm::StringRef name,
                                                    llvm::ArrayRef<llvm::Value*> arguments);

/// `count` zeroed elements. The linker merges a program's common symbols of one name into the largest.
[[nodiscard]] llvm::Constant* common_storage(llvm::Module& module, llvm::Type* element, std::uint32_t count,
                                             llvm::StringRef name);

/// Adds `contents` to a section that is never loaded.
void append_to_section(llvm::Module& module, llvm::StringRef section, llvm::StringRef contents);

}  // namespace beagle::pass
