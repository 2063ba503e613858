#pragma once

#include <cstdint>

#include "engine/stages/visit.h"

namespace beagle {

/// Goes on with the visited entry's deterministic stages, from bit flips to tokens, for at most `budget`
/// runs.
void run_deterministic_stages(Visit& visit, std::uint64_t budget);

}  // namespace beagle
