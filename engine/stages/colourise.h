#pragma once

#include <cstdint>

#include "engine/stages/visit.h"

namespace beagle {

/// A copy of the visited entry that takes the same path, with as many bytes changed at random as about
/// `budget` runs can find. Digits stay digits and letters stay letters, so that text still parses.
[[nodiscard]] Bytes colourise(Visit& visit, std::uint32_t budget);

}  // namespace beagle
