#pragma once

#include <map>
#include <string>

namespace beagle {

using Environment = std::map<std::string, std::string>;

/// Merges Beagle's settings into the user's *SAN_OPTIONS.
void set_sanitizer_options(Environment& variables);

}  // namespace beagle
