#include "llvm_mode/pass/tokens.h"

#include <llvm/Analysis/ValueTracking.h>

#include "llvm_mode/pass/ir.h"

namespace beagle::pass {
namespace {

std::string record_of(wire::TokenKind kind, llvm::StringRef token) {
  return std::string{wire::kTokenVersion, static_cast<char>(kind), static_cast<char>(token.size())} +
         token.str();
}

}  // namespace

std::optional<llvm::StringRef> constant_bytes(const ByteOperand& operand) {
  const bool text = operand.form == wire::OperandForm::kText;
  llvm::StringRef bytes;
  if (!text && operand.form != wire::OperandForm::kMemory) return std::nullopt;
#if LLVM_VERSION_MAJOR >= 16
  if (!llvm::getConstantStringInfo(operand.address, bytes, text)) return std::nullopt;
#else
  if (!llvm::getConstantStringInfo(operand.address, bytes, 0, text)) return std::nullopt;
#endif
  const auto* limit = llvm::dyn_cast_or_null<llvm::ConstantInt>(operand.limit);
  if (limit != nullptr) return bytes.take_front(limit->getLimitedValue());
  bytes.consume_back(llvm::StringRef{"", 1});  // A literal's NUL is rarely within a length that varies.
  return bytes;
}

// A bound is rarely a value that a format holds.
void Tokens::add(const IntegerComparison& comparison) {
  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(comparison.right);
  if (constant != nullptr && !comparison.ordered && constant->getBitWidth() <= 64) add_integer(*constant);
}

void Tokens::add(const llvm::SwitchInst* choice) {
  for (const auto& each : choice->cases()) add_integer(*each.getCaseValue());
}

void Tokens::add(const ByteComparison& comparison) {
  for (const ByteOperand& operand : {comparison.left, comparison.right}) {
    const llvm::StringRef bytes = constant_bytes(operand).value_or("");
    if (bytes.size() >= 2) add_record(wire::TokenKind::kString, bytes.take_front(wire::kMaxOperandSize));
  }
}

void attach_words(llvm::Module& module) {
  std::string section;
  for (const llvm::GlobalVariable& global : module.globals()) {
    const auto* array = global.isConstant() && global.hasInitializer()
                            ? llvm::dyn_cast<llvm::ConstantDataArray>(global.getInitializer())
                            : nullptr;
    if (array == nullptr || !array->isCString()) continue;
    const llvm::StringRef word = array->getAsCString();
    // Neither a sentence nor a pattern for printf().
    const auto belongs = [](char c) { return c > ' ' && c <= '~' && c != '%'; };
    if (word.size() >= 2 && word.size() <= wire::kMaxOperandSize && llvm::all_of(word, belongs))
      section += record_of(wire::TokenKind::kString, word);
  }
  if (!section.empty()) append_to_section(module, wire::kWordSection, section);
}

void Tokens::add_integer(const llvm::ConstantInt& constant) {
  // Ordinary mutations soon find what fits in a byte.
  if (constant.getSExtValue() >= -128 && constant.getSExtValue() <= 255) return;
  std::uint64_t value = constant.getZExtValue();
  std::string bytes(value <= UINT16_MAX ? 2 : value <= UINT32_MAX ? 4 : 8, '\0');
  for (char& byte : bytes) byte = static_cast<char>(std::exchange(value, value >> 8));
  add_record(wire::TokenKind::kInteger, bytes);
}

void Tokens::add_record(wire::TokenKind kind, llvm::StringRef token) {
  records_.insert(record_of(kind, token));
}

void Tokens::attach(llvm::Module& module) const {
  std::string section;
  for (const std::string& record : records_) section += record;
  if (!section.empty()) append_to_section(module, wire::kTokenSection, section);
}

}  // namespace beagle::pass
