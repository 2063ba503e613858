#pragma once

#include <llvm/IR/Module.h>

#include <optional>
#include <set>
#include <string>

#include "llvm_mode/pass/comparison_sites.h"

namespace beagle::pass {

/// The operand's bytes, if they are written in the program.
[[nodiscard]] std::optional<llvm::StringRef> constant_bytes(const ByteOperand& operand);

/// Gathers the constants that a module compares with, for wire::kTokenSection.
class Tokens {
 public:
  void add(const IntegerComparison& comparison);
  void add(const llvm::SwitchInst* choice);
  void add(const ByteComparison& comparison);
  void add(const Cell& /*cell*/) {}
  void attach(llvm::Module& module) const;

 private:
  void add_integer(const llvm::ConstantInt& constant);
  void add_record(wire::TokenKind kind, llvm::StringRef token);

  std::set<std::string> records_;
};

/// Fills wire::kWordSection. A keyword that the program looks up by its hash is never compared with.
void attach_words(llvm::Module& module);

}  // namespace beagle::pass
