#pragma once

#include "llvm_mode/runtime/rewind/descriptors.h"

namespace beagle::runtime {

/// Tells the program which of its streams lead to the null device; see base/wire/output.h. Call it after each
/// system call of a run. Unless `wanted`, it names none.
void name_unseen_streams(Descriptors& descriptors, bool wanted);

}  // namespace beagle::runtime
