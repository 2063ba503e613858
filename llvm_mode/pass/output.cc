#include "llvm_mode/pass/output.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <optional>

#include "base/wire/output.h"
#include "llvm_mode/pass/ir.h"

namespace beagle::pass {
namespace {

constexpr int kAbsent = -1;

/// Which argument is which.
struct Printer {
  /// With a space on both sides of each.
  llvm::StringRef names;
  int stream = kAbsent, format = kAbsent, text = kAbsent, constant = kAbsent;
};

constexpr Printer kPrinters[] = {
    {" printf ", kAbsent, 0},
    {" __printf_chk ", kAbsent, 1},
    {" fprintf ", 0, 1},
    {" __fprintf_chk ", 0, 2},
    {" puts ", kAbsent, kAbsent, 0},
    {" fputs fputs_unlocked ", 1, kAbsent, 0},
    {" putchar "},
    {" putc fputc ", 1},
    {" fwrite fwrite_unlocked ", 3, kAbsent, kAbsent, 0},
};

struct PrintedText {
  llvm::Value* address;
  /// Null for none.
  llvm::Value* limit;
  bool may_be_null;
};

using PrintedTexts = std::optional<std::vector<PrintedText>>;

/// Nothing for a format that may do more than read strings, or take long.
PrintedTexts texts_in_format(llvm::CallInst& call, unsigned next) {
  llvm::StringRef format;
  if (!llvm::getConstantStringInfo(call.getArgOperand(next++), format)) return std::nullopt;
  std::vector<PrintedText> texts;
  while ((format = format.substr(format.find('%'))).consume_front("%")) {
    if (format.consume_front("%")) continue;
    format = format.ltrim("-+ #0123456789");
    llvm::Value* limit = nullptr;
    const bool limit_is_given = format.consume_front(".*");
    if (limit_is_given && next < call.arg_size()) limit = call.getArgOperand(next++);
    if (std::uint32_t digits = 0; format.consume_front(".")) {
      if (format.consumeInteger(10, digits)) return std::nullopt;
      limit = llvm::ConstantInt::get(llvm::Type::getInt64Ty(call.getContext()), digits);
    }
    if (next == call.arg_size()) return std::nullopt;
    llvm::Value* const value = call.getArgOperand(next++);
    if (format.consume_front("s")) {
      if (!value->getType()->isPointerTy() || (limit != nullptr && !limit->getType()->isIntegerTy()))
        return std::nullopt;
      texts.push_back({value, limit, true});
      continue;
    }
    format = format.ltrim("hlzjt");
    if (limit_is_given || format.empty() || !llvm::StringRef{"diouxXcpeEfgG"}.contains(format.front()))
      return std::nullopt;
  }
  return texts;
}

/// fwrite()'s data is a constant string, and all that it writes lies within that.
bool writes_constant(const llvm::CallInst& call) {
  llvm::StringRef text;
  const auto* size = llvm::dyn_cast<llvm::ConstantInt>(call.getArgOperand(1));
  const auto* count = llvm::dyn_cast<llvm::ConstantInt>(call.getArgOperand(2));
  return llvm::getConstantStringInfo(call.getArgOperand(0), text) && size != nullptr && count != nullptr &&
         count->isOne() && size->getZExtValue() <= text.size();
}

PrintedTexts texts_of(llvm::CallInst& call, const Printer& printer) {
  for (const int place : {printer.stream, printer.format, printer.text, printer.constant}) {
    const auto index = static_cast<unsigned>(place);
    if (place != kAbsent &&
        (index >= call.arg_size() || !call.getArgOperand(index)->getType()->isPointerTy()))
      return std::nullopt;
  }
  if (printer.format != kAbsent) return texts_in_format(call, static_cast<unsigned>(printer.format));
  if (printer.text != kAbsent)
    return {{{call.getArgOperand(static_cast<unsigned>(printer.text)), nullptr, false}}};
  return printer.constant == kAbsent || writes_constant(call) ? PrintedTexts{std::in_place} : std::nullopt;
}

void guard_output(llvm::CallInst& call, const Printer& printer, const std::vector<PrintedText>& texts) {
  llvm::Module& module = *call.getModule();
  Builder builder{call.getContext()};
  builder.SetInsertPoint(&call);
  llvm::Type* const word = builder.getInt64Ty();
  llvm::Type* const bytes = pointer_to(builder.getInt8Ty());
  llvm::Constant* const known = module.getNamedGlobal(wire::kUnseenStreams);
  llvm::Value* const unseen = known != nullptr ? builder.CreatePointerCast(known, pointer_to(word))
                                               : common_storage(module, word, 2, wire::kUnseenStreams);
  llvm::Value* const stream = printer.stream != kAbsent
                                  ? call.getArgOperand(static_cast<unsigned>(printer.stream))
                                  : builder.CreateLoad(bytes, module.getOrInsertGlobal("stdout", bytes));
  llvm::Value* const marked = builder.CreateXor(builder.CreatePtrToInt(stream, word), wire::kUnseenMark);
  const auto is_at = [&](unsigned slot) {
    return builder.CreateICmpEQ(
        marked, builder.CreateLoad(word, builder.CreateConstInBoundsGEP1_32(word, unseen, slot)));
  };
  llvm::Value* const is_first = is_at(0);
  llvm::Instruction* skipping = nullptr;
  llvm::Instruction* printing = nullptr;
  llvm::SplitBlockAndInsertIfThenElse(builder.CreateOr(is_first, is_at(1)), &call, &skipping, &printing);
  call.moveBefore(printing);

  builder.SetInsertPoint(skipping);
  for (const PrintedText& text : texts) {
    // A negative precision is none.
    const std::vector<llvm::Value*> arguments{
        builder.CreatePointerCast(text.address, bytes),
        text.limit != nullptr ? builder.CreateSExtOrTrunc(text.limit, word) : builder.getInt64(UINT64_MAX),
        builder.getInt64(text.may_be_null ? 1 : 0)};
    builder.CreateCall(runtime_function(module, "__beagle_read_text", arguments), arguments)
        ->setDoesNotThrow();
  }
}

}  // namespace

void let_output_be_skipped(llvm::Function& function) {
  // A sanitizer checks the calls themselves.
  for (const auto kind :
       {llvm::Attribute::SanitizeAddress, llvm::Attribute::SanitizeMemory, llvm::Attribute::SanitizeThread}) {
    if (function.hasFnAttribute(kind)) return;
  }
  std::vector<std::pair<llvm::CallInst*, const Printer*>> calls;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    auto* const call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    const llvm::Function* const callee = call != nullptr ? call->getCalledFunction() : nullptr;
    if (callee == nullptr || !callee->isDeclaration() || !call->use_empty() || call->isMustTailCall())
      continue;
    const std::string word = ' ' + callee->getName().str() + ' ';
    for (const Printer& printer : kPrinters) {
      if (printer.names.contains(word)) calls.emplace_back(call, &printer);
    }
  }
  for (const auto& [call, printer] : calls) {
    if (const PrintedTexts texts = texts_of(*call, *printer)) guard_output(*call, *printer, *texts);
  }
}

}  // namespace beagle::pass
