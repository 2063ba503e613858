#pragma once

#include <string>
#include <string_view>

namespace beagle::wrapper {

/// The path of a file in memory, which the compiler inherits and which needs no cleaning up.
[[nodiscard]] std::string inherited_file(std::string_view text);

}  // namespace beagle::wrapper
