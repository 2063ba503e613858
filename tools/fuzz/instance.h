#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "tools/fuzz/options.h"

// Where a command's campaign lies, and which part it plays among others.
namespace beagle {

/// After parsing: points the campaign at its instance's folder, whose name comes from -M, -S or Slurm, or is
/// where AFL++ left one.
void place_instance(FuzzOptions& options);

/// A random seed for the instance `name`, when one -s is given to many.
[[nodiscard]] std::uint64_t seed_for(std::string_view name, std::uint64_t seed);

/// Whether -f names a file that the target is not told of by @@, and which can thus have no other name.
[[nodiscard]] bool has_fixed_input_file(const TargetOptions& target);

}  // namespace beagle
