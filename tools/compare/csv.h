#pragma once

#include "tools/compare/analysis.h"

namespace beagle::compare {

/// Writes the CSV files that docs/compare.md describes into the plan's output folder.
void write_csv_files(const Plan& plan, const Results& results, const Analysis& analysis);

}  // namespace beagle::compare
