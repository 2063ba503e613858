#pragma once

#include <string>
#include <vector>

namespace beagle::checking {

/// What one of clang's precompiled headers was made from. Empty if the file cannot be understood.
struct HeaderOrigin {
  std::string header;
  std::vector<std::string> inputs;
};

[[nodiscard]] HeaderOrigin origin_of(const std::string& precompiled);

}  // namespace beagle::checking
