#pragma once

#include <chrono>
#include <filesystem>
#include <functional>

#include "engine/bugs/bug.h"
#include "engine/bugs/laboratory.h"

namespace beagle {

/// Runs that measure how reliably a bug shows.
inline constexpr std::uint32_t kReliabilityRuns = 10;

/// How often a bug showed, with the least help that it needs.
struct Reliability {
  Needs needs{};
  std::uint32_t shown = 0;
  std::uint32_t tries = 0;
};

/// Runs a bug as its command would, with its input below `folder`, at least once and for about `budget`.
/// Gives no tries if interrupted.
[[nodiscard]] Reliability measure_reliability(const Bug& bug, Laboratory& laboratory,
                                              const std::filesystem::path& folder,
                                              std::chrono::milliseconds limit,
                                              std::chrono::nanoseconds budget,
                                              const std::function<bool()>& keep_going);

}  // namespace beagle
