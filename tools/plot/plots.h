#pragma once

#include <string>

#include "tools/plot/history.h"

namespace beagle {

/// Headings and SVG charts of coverage, speed, finds and the mix of operators, for a page::begin() page.
[[nodiscard]] std::string plots_html(const History& history);

}  // namespace beagle
