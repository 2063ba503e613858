#pragma once

#include <span>
#include <vector>

#include "engine/bugs/fault.h"

// A build that goes on after a fault reports what follows from it too. These rules tell causes from effects.
// They are narrow, since a fault that every input has must hide no other.
namespace beagle {

/// AddressSanitizer has caught the access itself, and not just a signal.
[[nodiscard]] bool is_caught(const Fault& fault);

/// Of one run's faults, in order, removes those that only repeat or follow from another.
void drop_consequences(std::vector<Fault>& faults);

/// Whether `fault`, from a build without AddressSanitizer, is the result of one of those that the same input
/// gives with it.
[[nodiscard]] bool is_explained(const Fault& fault, std::span<const Fault> with_address);

}  // namespace beagle
