#pragma once

#include <chrono>
#include <functional>

#include "engine/bugs/bug.h"
#include "engine/bugs/laboratory.h"

namespace beagle {

/// Minimises the bug's input for as long as `in_time` says, keeping its very fault. `limit` is for one run of
/// the input as it is.
void shrink(Bug& bug, Laboratory& laboratory, std::chrono::milliseconds limit,
            const std::function<bool()>& in_time);

}  // namespace beagle
