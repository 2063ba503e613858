#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "engine/execution/executor.h"

namespace beagle {

using Environment = std::map<std::string, std::string>;

/// Merges Beagle's settings into the user's *SAN_OPTIONS.
void set_sanitizer_options(Environment& variables);
void set_sanitizer_options(Environment& variables, const TargetOptions& options,
                           const std::filesystem::path& program);

}  // namespace beagle
