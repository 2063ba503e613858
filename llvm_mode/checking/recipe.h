#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "llvm_mode/checking/program.h"
#include "llvm_mode/wrapper/invocation.h"

namespace beagle::checking {

/// One checking build: its sanitizers, and the flags that they need.
struct Recipe {
  /// In the words of -fsanitize.
  std::vector<std::string> sanitizers;
  /// The user asked for it by name.
  bool named = false;

  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool has(std::string_view sanitizer) const;
  /// The parts of compiler-rt that it links.
  [[nodiscard]] std::vector<std::string> runtimes() const;

  /// All but the output, for a unit that the Locator has placed.
  [[nodiscard]] wrapper::Arguments compile_arguments(const Record& unit,
                                                     const std::filesystem::path& support) const;
  [[nodiscard]] wrapper::Arguments link_flags() const;

  /// Leaves out the sanitizers that the program has by itself.
  [[nodiscard]] Recipe lacking_in(const Program& program) const;

 private:
  [[nodiscard]] wrapper::Arguments sanitizer_flags() const;
};

/// The builds for the value of --sanitizers, the most useful first. Throws a UserError for an unknown name.
[[nodiscard]] std::vector<Recipe> recipes_for(std::string_view list);

}  // namespace beagle::checking
