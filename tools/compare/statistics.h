#pragma once

#include <span>
#include <vector>

// Rank statistics. A sample may hold infinities, which rank last: a bug that a trial never found.
namespace beagle::compare {

struct Spread {
  double least = 0;
  double lower_quartile = 0;
  double median = 0;
  double upper_quartile = 0;
  double most = 0;
};

/// Interpolates between order statistics, as R and NumPy do by default. Needs at least one value.
[[nodiscard]] Spread spread_of(std::vector<double> sample);

struct RankTest {
  /// The pairs in which the first sample's value is the larger, a tie counting half.
  double u = 0;
  /// Vargha and Delaney's A12: `u` as a share of all pairs.
  double a12 = 0.5;
  /// Two-sided.
  double p = 1;
};

/// Up to this many values in all, p is exact. Beyond it the normal approximation is good to about 0.002.
inline constexpr std::size_t kMostValuesForExactTest = 60;

/// The Mann-Whitney U test. The exact p is the share of all ways to split the pooled values, ties and all,
/// that put U at least as far from its mean. Needs a value in each sample.
[[nodiscard]] RankTest mann_whitney(std::span<const double> a, std::span<const double> b);

/// Holm's step-down correction: each p-value adjusted for the whole family, in the order given.
[[nodiscard]] std::vector<double> holm_adjusted(std::span<const double> p_values);

}  // namespace beagle::compare
