#pragma once

#include "llvm_mode/runtime/batch_cursor.h"

namespace beagle::runtime {

/// Calls main() with the words of `head` after the program's name, and exits as libc would. An empty `head`
/// has none.
[[noreturn]] void run_main_with_options(Input head, int count, char** arguments);

}  // namespace beagle::runtime
