#pragma once

#include <llvm/IR/Module.h>

#include <cstdint>

#include "llvm_mode/pass/comparison_sites.h"
#include "llvm_mode/pass/ir.h"
#include "llvm_mode/pass/source_map.h"
#include "llvm_mode/pass/tokens.h"

namespace beagle::pass {

/// Makes a module's functions report their comparisons while wire::Module::logging is set.
class ComparisonLogger {
 public:
  /// Tells `sources` where each is.
  ComparisonLogger(llvm::Module& module, SourceMap& sources);

  /// Call once the function has its counters, so that its twin has them too and the new branches have none.
  /// `load_forced` reads wire::Module::forced where the builder stands.
  void add_to(llvm::Function& function, llvm::function_ref<llvm::Value*(Builder&)> load_forced);

  void attach_tokens() const {
    attach_words(module_);
    tokens_.attach(module_);
  }
  [[nodiscard]] llvm::Constant* flag() const { return flag_; }

 private:
  void log(const IntegerComparison& comparison);
  void log(llvm::SwitchInst* choice);
  void log(ByteComparison comparison);
  void log(const Cell& cell);
  void let_be_forced(llvm::Instruction& compare, std::uint32_t id,
                     llvm::function_ref<llvm::Value*(Builder&)> load_forced);
  /// Passes the site, with its id, before the other arguments.
  void call(llvm::StringRef name, wire::ComparisonSite site, std::vector<llvm::Value*> arguments);
  llvm::Value* widened(llvm::Value* integer, std::uint64_t if_null = 0);

  llvm::Module& module_;
  SourceMap& sources_;
  llvm::Constant* flag_;
  Builder builder_;
  Tokens tokens_;
  /// That of the site being logged.
  std::uint32_t id_ = 0;
};

}  // namespace beagle::pass
