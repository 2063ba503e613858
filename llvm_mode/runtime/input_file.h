#pragma once

#include <sys/stat.h>

#include "llvm_mode/runtime/batch_cursor.h"

namespace beagle::runtime {

/// Puts `input` in the file at `path`, whatever an earlier run did to that, and describes the result.
bool write_input_file(const char* path, Input input, struct stat& status);

/// Puts `input` in wire::kInputWriterFd, if the fuzzer gave that and the file is still in its folder.
bool write_inherited_input_file(Input input);

}  // namespace beagle::runtime
