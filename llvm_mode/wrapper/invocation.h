#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace beagle::wrapper {

using Arguments = std::vector<std::string>;

/// What a compiler command makes in the end.
enum class Product {
  /// It has no input: a query such as --version, or a mistake for clang to report.
  kNothing,
  /// It stops before the linker: preprocessed text, assembly, objects, precompiled headers.
  kUnlinked,
  /// A shared library or a relocatable object.
  kLibrary,
  kExecutable,
};

/// A compiler command line, understood as far as the wrapper needs.
struct Invocation {
  /// The user's arguments, without those that the wrapper stands in for.
  Arguments arguments;
  Product product = Product::kNothing;
  /// The library is an object, to be linked again.
  bool relocatable = false;
  /// Some input goes through the compiler proper, not only the assembler or the linker.
  bool compiles = false;
  /// The code is for another machine or runs without libc, so no fuzzer could run it.
  bool foreign = false;
  /// -m32 or -mx32.
  bool narrow_pointers = false;
  bool links_statically = false;
  /// The compiler adds no library of its own, so the user's -lc is the last chance to get a function of libc.
  bool omits_libraries = false;
  /// -z defs or --no-undefined.
  bool forbids_undefined = false;
  /// -fsanitize=fuzzer.
  bool wants_driver = false;
  /// libBeagleFuzzer.a, which has a driver and a runtime of its own.
  bool names_engine = false;
  /// -fsanitize=memory or thread.
  bool wants_msan_or_tsan = false;
  /// The last -O option, if any.
  std::string optimisation;
  /// The user defines or undefines _FORTIFY_SOURCE.
  bool sets_fortify = false;
};

/// Whether the word after this option belongs to it.
[[nodiscard]] bool takes_value(std::string_view option);

/// Whether an input goes through the compiler proper. `language` is the -x in force, or "none".
[[nodiscard]] bool is_source(std::string_view path, std::string_view language);

/// `arguments` holds neither the command's name nor response files.
[[nodiscard]] Invocation classify(const Arguments& arguments);

}  // namespace beagle::wrapper
