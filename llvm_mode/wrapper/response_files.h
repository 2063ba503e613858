#pragma once

#include <string>
#include <string_view>

#include "llvm_mode/wrapper/invocation.h"

namespace beagle::wrapper {

/// The words of a response file, by GCC's rules for quotes and backslashes.
[[nodiscard]] Arguments split_response_file(std::string_view text);

/// The inverse of split_response_file().
[[nodiscard]] std::string join_response_file(const Arguments& arguments);

/// Replaces each @FILE by its words. One that is unreadable or includes itself stays, for clang to report.
[[nodiscard]] Arguments expand_response_files(const Arguments& arguments);

}  // namespace beagle::wrapper
