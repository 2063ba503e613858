#pragma once

#include <cstdint>

#include "engine/stages/visit.h"

namespace beagle {

/// Goes on with the visited entry's deterministic stages, from bit flips to tokens, for `budget` runs. The
/// tries at the last offset are finished, or a large dictionary could keep it there for good.
void run_deterministic_stages(Visit& visit, std::uint64_t budget);

}  // namespace beagle
