#pragma once

#include <string>

#include "tools/compare/report.h"

namespace beagle::compare {

/// The report with its charts, as one page that loads nothing and runs no script.
[[nodiscard]] std::string html_page(const Plan& plan, const Results& results, const Analysis& analysis,
                                    const Summary& report);

}  // namespace beagle::compare
