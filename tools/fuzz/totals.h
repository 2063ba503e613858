#pragma once

#include <filesystem>
#include <span>

#include "engine/statistics.h"

namespace beagle {

/// The counters that a campaign left in `folder`, which need not exist.
[[nodiscard]] Statistics statistics_at_rest(const std::filesystem::path& folder);

/// Several workers as one campaign. Runs and findings add up, also those of the `retired`. Each worker holds
/// nearly the same queue, so its figures are those of the one that has come furthest. Needs a worker.
[[nodiscard]] Statistics total_of(std::span<const Statistics* const> workers,
                                  std::span<const Statistics> retired);

}  // namespace beagle
