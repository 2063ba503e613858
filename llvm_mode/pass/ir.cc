#include "llvm_mode/pass/ir.h"

#include <llvm/Config/llvm-config.h>

#include <string>
#include <vector>

namespace beagle::pass {

llvm::PointerType* pointer_to(llvm::Type* element, unsigned address_space) {
#if LLVM_VERSION_MAJOR >= 17
  return llvm::PointerType::get(element->getContext(), address_space);
#else
  return llvm::PointerType::get(element, address_space);
#endif
}

void tag(llvm::Instruction& instruction, llvm::StringRef kind) {
  instruction.setMetadata(kind, llvm::MDNode::get(instruction.getContext(), {}));
}

Builder::Builder(llvm::LLVMContext& context)
    : IRBuilder{
          context, llvm::ConstantFolder{},
          llvm::IRBuilderCallbackInserter{[](llvm::Instruction* added) { tag(*added, "nosanitize"); }}} {}

llvm::FunctionCallee runtime_function(llvm::Module& module, llvm::StringRef name,
                                      llvm::ArrayRef<llvm::Value*> arguments) {
  std::vector<llvm::Type*> parameters;
  for (const llvm::Value* argument : arguments) parameters.push_back(argument->getType());
  llvm::FunctionCallee function = module.getOrInsertFunction(
      name, llvm::FunctionType::get(llvm::Type::getVoidTy(module.getContext()), parameters, false));
  auto* declaration = llvm::cast<llvm::GlobalValue>(function.getCallee()->stripPointerCasts());
  if (declaration->isDeclaration()) declaration->setLinkage(llvm::GlobalValue::ExternalWeakLinkage);
  return function;
}

llvm::Constant* common_storage(llvm::Module& module, llvm::Type* element, std::uint32_t count,
                               llvm::StringRef name) {
  llvm::Type* type = llvm::ArrayType::get(element, count);
  auto* storage = new llvm::GlobalVariable{
      module, type, false, llvm::GlobalValue::CommonLinkage, llvm::Constant::getNullValue(type), name};
  storage->setVisibility(llvm::GlobalValue::HiddenVisibility);
  return llvm::ConstantExpr::getPointerCast(storage, pointer_to(element));
}

// Only assembly can make such a section.
void append_to_section(llvm::Module& module, llvm::StringRef section, llvm::StringRef contents) {
  std::string assembly = ".pushsection " + section.str() + ",\"\",%progbits\n.ascii \"";
  for (const char c : contents) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte >= ' ' && byte < 0x7f && c != '"' && c != '\\') {
      assembly += c;
    } else {
      assembly += {'\\', char('0' + (byte >> 6)), char('0' + (byte >> 3 & 7)), char('0' + (byte & 7))};
    }
  }
  module.appendModuleInlineAsm(assembly + "\"\n.popsection\n");
}

}  // namespace beagle::pass
