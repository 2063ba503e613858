#pragma once

#include <sys/stat.h>

#include "llvm_mode/runtime/batch_cursor.h"

namespace beagle::runtime {

/// Puts `input` in the file at `path`, whatever an earlier run did to that, and describes the result.
bool write_input_file(const char* path, Input input, struct stat& status);

}  // namespace beagle::runtime
