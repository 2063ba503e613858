#pragma once

#include "engine/stages/visit.h"

namespace beagle {

/// Removes the blocks of the visited entry that make no difference to its path.
void trim(Visit& visit);

}  // namespace beagle
