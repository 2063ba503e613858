#pragma once

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>

#include <cstdint>
#include <map>
#include <string>

#include "llvm_mode/pass/placement.h"

namespace beagle::pass {

/// Writes the section that base/wire/source_map.h describes.
class SourceMap {
 public:
  /// Call before `function` gets its counters, which start at `first_counter`.
  void add(const llvm::Function& function, const Placement& placement, std::uint32_t first_counter);
  void add_comparison(std::uint32_t id, const llvm::Instruction& comparison);
  void attach(llvm::Module& module, std::uint64_t id, std::uint32_t edge_count) const;

 private:
  std::string scope(const std::string& path, unsigned line, llvm::StringRef name);
  std::string scope(const llvm::DISubprogram& function, const llvm::DIFile* file);
  std::string place(const llvm::DILocation& location);
  std::string contents(const llvm::BasicBlock& block);

  /// Each maps a record to its number.
  std::map<std::string, std::size_t> files_;
  std::map<std::string, std::size_t> scopes_;
  std::map<std::pair<const llvm::DISubprogram*, const llvm::DIFile*>, std::string> known_scopes_;
  std::string declarations_;
  std::string functions_;
};

}  // namespace beagle::pass
