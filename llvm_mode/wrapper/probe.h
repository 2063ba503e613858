#pragma once

#include "llvm_mode/wrapper/invocation.h"

namespace beagle::wrapper {

/// Whether a build system is trying the compiler out. Many such probes take any output for a failure.
[[nodiscard]] bool is_probe(const Arguments& arguments);

}  // namespace beagle::wrapper
