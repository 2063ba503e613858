#pragma once

#include <filesystem>
#include <span>

#include "engine/status.h"

namespace beagle {

/// The counters that a campaign left in `folder`, which need not exist.
[[nodiscard]] Status status_at_rest(const std::filesystem::path& folder);

/// Several workers as one campaign. Runs and findings add up, also those of the `retired`. Each worker holds
/// nearly the same queue, so its figures are those of the one that has come furthest. Needs a worker.
[[nodiscard]] Status total_of(std::span<const Status* const> workers, std::span<const Status> retired);

}  // namespace beagle
