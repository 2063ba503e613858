#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/compare/plan.h"
#include "tools/compare/result.h"
#include "tools/compare/statistics.h"

namespace beagle::compare {

inline constexpr double kSignificanceLevel = 0.05;

struct Comparison {
  Pair pair;
  RankTest test;
  /// Holm's, for a declared comparison only.
  std::optional<double> adjusted_p{};

  [[nodiscard]] bool significant() const { return adjusted_p && *adjusted_p < kSignificanceLevel; }
};

/// One quantity, across all trials.
struct Measure {
  std::string name;
  /// By configuration: a value for each trial that has one.
  std::vector<std::vector<double>> samples{};
  /// Every pair that has values, the declared ones first.
  std::vector<Comparison> comparisons{};
};

/// Its measure is what each trial had spent when it first found the bug, or infinity.
struct Bug {
  BugId id;
  Measure cost;
};

struct Analysis {
  /// Indexed by Metric.
  std::vector<Measure> metrics;
  /// Named bug-1, bug-2 and so on, the earliest found first.
  std::vector<Bug> bugs;

  [[nodiscard]] const Measure& of(Metric metric) const { return metrics[static_cast<std::size_t>(metric)]; }
};

[[nodiscard]] Analysis analyse(const Plan& plan, const Results& results);

/// False if the plan has so few trials that even the clearest difference would not be significant.
[[nodiscard]] bool can_reach_significance(const Plan& plan);

}  // namespace beagle::compare
