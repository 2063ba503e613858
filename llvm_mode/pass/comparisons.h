#pragma once

#include <llvm/IR/Module.h>

#include <cstdint>

#include "llvm_mode/pass/comparison_sites.h"
#include "llvm_mode/pass/ir.h"
#include "llvm_mode/pass/tokens.h"

namespace beagle::pass {

/// Makes a module's functions report their comparisons while wire::Module::logging is set.
class ComparisonLogger {
 public:
  /// A function's logging, between the two steps.
  struct Plan {
    llvm::Function* function;
    /// Null if the sites are in the function itself.
    llvm::Function* twin;
    std::vector<Site> sites;
  };

  explicit ComparisonLogger(llvm::Module& module);

  /// Call before the function gets its counters, so that they are neither copied nor logged.
  [[nodiscard]] static Plan plan(llvm::Function& function);
  /// Call after that, so that the new branches are not counted.
  void carry_out(const Plan& plan);

  void attach_tokens() const { tokens_.attach(module_); }
  [[nodiscard]] llvm::Constant* flag() const { return flag_; }

 private:
  void log(const IntegerComparison& comparison);
  void log(llvm::SwitchInst* choice);
  void log(ByteComparison comparison);
  /// Numbers the site, and passes it before the other arguments.
  void call(llvm::StringRef name, wire::ComparisonSite site, std::vector<llvm::Value*> arguments);
  llvm::Value* widened(llvm::Value* integer, std::uint64_t if_null = 0);

  llvm::Module& module_;
  llvm::Constant* flag_;
  Builder builder_;
  Tokens tokens_;
  std::uint32_t next_site_ = 0;
};

}  // namespace beagle::pass
