#pragma once

#include <string_view>

namespace beagle {

inline constexpr std::string_view kVersion = "0.2.0";

}  // namespace beagle
