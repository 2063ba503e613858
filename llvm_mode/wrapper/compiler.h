#pragma once

#include <filesystem>
#include <string_view>

namespace beagle::wrapper {

/// The compiler that a name of the wrapper stands for.
struct Compiler {
  /// Otherwise clang.
  bool gcc = false;
  bool cxx = false;
};

[[nodiscard]] Compiler compiler_named(std::string_view wrapper_name);

/// The folder of the clang that the pass was built for.
[[nodiscard]] const char* clang_folder();

/// Distributions put the sanitizers' libraries in a package apart from that clang.
[[nodiscard]] bool clang_has_ubsan_runtime();

/// Heeds AFL_CC and AFL_CXX. Passes over this wrapper, which may have been linked into PATH under the
/// compiler's name.
[[nodiscard]] std::filesystem::path find_compiler(Compiler compiler);

/// Throws a UserError if `program` says that it is some other compiler. A clang of another version would
/// crash in the pass.
void check_compiler(Compiler compiler, const std::filesystem::path& program);

}  // namespace beagle::wrapper
