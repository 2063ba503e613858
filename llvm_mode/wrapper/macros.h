#pragma once

#include "llvm_mode/wrapper/compiler.h"
#include "llvm_mode/wrapper/invocation.h"

namespace beagle::wrapper {

/// The -D options that define AFL's source macros.
[[nodiscard]] Arguments macro_definitions(Compiler compiler);

}  // namespace beagle::wrapper
