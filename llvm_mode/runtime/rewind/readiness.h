#pragma once

#include "llvm_mode/runtime/rewind/files.h"

// A file is always ready. Both functions give up on a call that would have to wait.
namespace beagle::runtime {

/// poll and ppoll.
[[nodiscard]] long poll_files(Files& files, const Call& call);
/// select and pselect6.
[[nodiscard]] long select_files(Files& files, const Call& call);

}  // namespace beagle::runtime
