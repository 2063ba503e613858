#pragma once

#include <chrono>
#include <filesystem>
#include <functional>

#include "engine/bugs/bug.h"
#include "engine/bugs/laboratory.h"

namespace beagle {

/// Runs that measure how reliably a bug shows.
inline constexpr std::uint32_t kReliabilityRuns = 10;

/// Counts how often a bug shows as its command would run it, with its input below `folder`, in about
/// `budget`. If it shows better in one of Beagle's own ways, that is noted among the invocation's needs.
void measure_reliability(Bug& bug, Laboratory& laboratory, const std::filesystem::path& folder,
                         std::chrono::milliseconds limit, std::chrono::nanoseconds budget,
                         const std::function<bool()>& keep_going);

}  // namespace beagle
