#pragma once

#include "llvm_mode/runtime/rewind/files.h"
#include "llvm_mode/runtime/rewind/run.h"

namespace beagle::runtime {

/// Passes on a system call that is known to leave the process as it was, and gives up on any other.
long make_plain_call(Files& files, Call call);

}  // namespace beagle::runtime
