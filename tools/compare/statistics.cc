#include "tools/compare/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace beagle::compare {
namespace {

double quantile(const std::vector<double>& sorted, double share) {
  const double position = share * static_cast<double>(sorted.size() - 1);
  const double low = sorted[static_cast<std::size_t>(std::floor(position))];
  const double high = sorted[static_cast<std::size_t>(std::ceil(position))];
  // Between two infinities the formula would give NaN.
  return low == high ? low : low + (position - std::floor(position)) * (high - low);
}

/// Tied values share the mean of their ranks. Doubling keeps that a whole number.
std::size_t doubled_rank(const std::vector<double>& sorted, double value) {
  const auto [first, last] = std::equal_range(sorted.begin(), sorted.end(), value);
  return static_cast<std::size_t>((first - sorted.begin()) + (last - sorted.begin()) + 1);
}

/// The chance that `size` of `ranks`, drawn at random, sum to at least `distance` from what is expected.
double exact_p(const std::vector<std::size_t>& ranks, std::size_t size, double distance) {
  const std::size_t total = ranks.size() * (ranks.size() + 1);
  // ways[k][s] counts the sets of k ranks, among those so far, that sum to s.
  std::vector<std::vector<double>> ways(size + 1, std::vector<double>(total + 1));
  ways[0][0] = 1;
  for (const std::size_t rank : ranks) {
    for (std::size_t k = size; k > 0; --k) {
      for (std::size_t sum = rank; sum <= total; ++sum) ways[k][sum] += ways[k - 1][sum - rank];
    }
  }
  const auto expected = static_cast<double>(size * (ranks.size() + 1));
  double extreme = 0;
  double all = 0;
  for (std::size_t sum = 0; sum <= total; ++sum) {
    all += ways[size][sum];
    if (std::abs(static_cast<double>(sum) - expected) >= distance) extreme += ways[size][sum];
  }
  return extreme / all;
}

/// The same by the normal law. The ranks' own variance allows for ties.
double approximate_p(const std::vector<std::size_t>& ranks, std::size_t size, double distance) {
  constexpr double kContinuity = 1;  // Half a rank, doubled.
  if (distance <= kContinuity) return 1;
  const auto all = static_cast<double>(ranks.size());
  const auto drawn = static_cast<double>(size);
  double squares = 0;
  for (const std::size_t rank : ranks) squares += std::pow(static_cast<double>(rank) - (all + 1), 2);
  const double variance = drawn * (all - drawn) / (all * (all - 1)) * squares;
  return std::erfc((distance - kContinuity) / std::sqrt(2 * variance));
}

}  // namespace

Spread spread_of(std::vector<double> sample) {
  std::sort(sample.begin(), sample.end());
  return {sample.front(), quantile(sample, 0.25), quantile(sample, 0.5), quantile(sample, 0.75),
          sample.back()};
}

RankTest mann_whitney(std::span<const double> a, std::span<const double> b) {
  std::vector<double> pooled{a.begin(), a.end()};
  pooled.insert(pooled.end(), b.begin(), b.end());
  std::sort(pooled.begin(), pooled.end());
  std::vector<std::size_t> ranks(pooled.size());
  for (std::size_t i = 0; i < pooled.size(); ++i) ranks[i] = doubled_rank(pooled, pooled[i]);

  std::size_t rank_sum = 0;
  for (const double value : a) rank_sum += doubled_rank(pooled, value);
  const double u = static_cast<double>(rank_sum - a.size() * (a.size() + 1)) / 2;
  const auto pairs = static_cast<double>(a.size() * b.size());
  const auto p_of = pooled.size() <= kMostValuesForExactTest ? exact_p : approximate_p;
  return {.u = u, .a12 = u / pairs, .p = p_of(ranks, std::min(a.size(), b.size()), std::abs(2 * u - pairs))};
}

std::vector<double> holm_adjusted(std::span<const double> p_values) {
  std::vector<std::size_t> order(p_values.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(),
            [&](std::size_t i, std::size_t j) { return p_values[i] < p_values[j]; });
  std::vector<double> adjusted(p_values.size());
  double highest = 0;
  std::size_t remaining = order.size();
  for (const std::size_t index : order) {
    highest = std::max(highest, static_cast<double>(remaining--) * p_values[index]);
    adjusted[index] = std::min(highest, 1.0);
  }
  return adjusted;
}

}  // namespace beagle::compare
