#pragma once

#include <filesystem>

#include "llvm_mode/wrapper/compiler.h"
#include "llvm_mode/wrapper/invocation.h"
#include "llvm_mode/wrapper/settings.h"

namespace beagle::wrapper {

/// The file whose presence marks a folder as holding Beagle's pass, runtime and driver.
inline constexpr const char* kPassFile = "beagle-pass.so";

/// `support` is the folder of the pass, the runtime and the driver.
/// Throws a UserError for a program that the runtime cannot be linked into.
[[nodiscard]] Arguments compiler_arguments(Compiler compiler, const Invocation& invocation,
                                           const Settings& settings, const std::filesystem::path& support);

}  // namespace beagle::wrapper
