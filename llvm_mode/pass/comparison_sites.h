#pragma once

#include <llvm/IR/Function.h>
#include <llvm/IR/Instructions.h>

#include <variant>
#include <vector>

#include "base/wire/comparisons.h"

namespace beagle::pass {

/// If one side is a constant, it is the right. A float or a double counts as the integer with its bits, whose
/// neighbours are its own.
struct IntegerComparison {
  llvm::Value* left;
  llvm::Value* right;
  bool ordered;
};

struct ByteOperand {
  llvm::Value* address;
  wire::OperandForm form;
  /// Each is null if the call has no such argument.
  llvm::Value* offset;
  llvm::Value* limit;
};

struct ByteComparison {
  ByteOperand left;
  ByteOperand right;
};

/// A load from a constant table, at a place that is computed; or with no `table`, a select's condition.
struct Cell {
  llvm::GlobalVariable* table;
  llvm::Value* place;
};

struct Site {
  llvm::Instruction* instruction;
  std::variant<IntegerComparison, llvm::SwitchInst*, ByteComparison, Cell> operands;
};

/// The comparisons in `function` that an input could hope to satisfy, and the cells that it could choose, in
/// the order of the code.
[[nodiscard]] std::vector<Site> find_comparisons(llvm::Function& function);

}  // namespace beagle::pass
