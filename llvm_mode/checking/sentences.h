#pragma once

#include <string>
#include <vector>

#include "base/error.h"

namespace beagle::checking {

/// The first few of `items`, without repeats, and how many more there are.
[[nodiscard]] std::string some_of(const std::vector<std::string>& items);

}  // namespace beagle::checking
