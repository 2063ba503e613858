#pragma once

#include <cstdint>

#include "engine/mutation/custom_mutators.h"
#include "engine/stages/visit.h"

namespace beagle {

/// Whether a library or the harness brings a mutator of its own.
[[nodiscard]] bool has_custom_mutator(const CustomMutators& mutators, const Executor& executor);

/// Gives each such mutator `runs` turns at the visited entry, unless it asks for another number.
void run_custom_mutators(Visit& visit, const CustomMutators& mutators, std::uint32_t runs);

}  // namespace beagle
