#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "llvm_mode/checking/relink.h"

namespace beagle::checking {

/// MemorySanitizer takes whatever uninstrumented code has written for uninitialised. This finds such code.
/// Each check says what it found, or gives nothing.
class MemorySafety {
 public:
  MemorySafety(const Program& program, const Recipe& recipe, const std::filesystem::path& support);

  /// Goes by the main build, and so saves compiling most programs that would fail the other check.
  [[nodiscard]] std::string doubt_before_compiling(const std::vector<Part>& parts) const;
  [[nodiscard]] std::string doubt_after_compiling(const std::vector<Part>& parts) const;

 private:
  [[nodiscard]] std::string doubt_about(const SymbolNames& imports, const SymbolNames& definitions) const;

  const Program& program_;
  /// The functions whose writes MemorySanitizer hears of.
  SymbolNames understood_;
  /// What Beagle's own code in the main build calls.
  SymbolNames runtime_imports_;
};

}  // namespace beagle::checking
