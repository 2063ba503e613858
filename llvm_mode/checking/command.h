#pragma once

#include <filesystem>

#include "llvm_mode/wrapper/invocation.h"

namespace beagle::checking {

/// `afl-cc --checking-builds`, with the arguments that follow it. `support` is the folder of Beagle's
/// runtime. Gives the exit status, and throws a UserError for wrong arguments.
[[nodiscard]] int make_checking_builds(const wrapper::Arguments& arguments,
                                       const std::filesystem::path& support);

}  // namespace beagle::checking
