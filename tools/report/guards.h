#pragma once

#include <filesystem>
#include <span>

#include "engine/source_coverage/source_coverage.h"

namespace beagle {

/// Logs the comparisons on each guard's line as `inputs` run, fills in what they compared, and moves the
/// guards that the input controls to the front.
void study_guards(std::vector<SourceCoverage::Guard>& guards, const SourceMap& map,
                  const TargetOptions& target, std::span<const std::filesystem::path> inputs);

/// A sentence on what would open it, safe to print.
[[nodiscard]] std::string advice_on(const SourceCoverage::Guard& guard);

}  // namespace beagle
