#pragma once

#include <string>
#include <vector>

#include "tools/compare/analysis.h"

// SVG for the HTML page. What belongs to configuration N has the class "cN", which the page colours.
namespace beagle::compare {

/// The spread of the trials' coverage once `spent` of the budget had gone.
[[nodiscard]] Spread coverage_at(const std::vector<TrialResult>& trials, const Budget& budget, double spent);

/// Each configuration's median coverage over the budget, in a band from the lower to the upper quartile.
[[nodiscard]] std::string coverage_chart(const Plan& plan, const Results& results);

/// A row for each configuration: a dot per trial, over a box with the quartiles and the median.
[[nodiscard]] std::string trials_chart(const Plan& plan, const Measure& measure);

}  // namespace beagle::compare
