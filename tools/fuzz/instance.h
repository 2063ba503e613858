#pragma once

#include "tools/fuzz/options.h"

// Where a command's campaign lies, and which part it plays among others.
namespace beagle {

/// After parsing: points the campaign at its instance's folder, whose name comes from -M, -S or Slurm, or is
/// where AFL++ left one.
void place_instance(FuzzOptions& options);

}  // namespace beagle
