#include "tools/compare/analysis.h"

#include <algorithm>
#include <functional>
#include <limits>

namespace beagle::compare {
namespace {

using Reading = std::function<std::optional<double>(const TrialResult&)>;

std::vector<Comparison> compare_all(const std::vector<std::vector<double>>& samples,
                                    const std::vector<Pair>& declared) {
  std::vector<Comparison> comparisons;
  const auto add = [&](Pair pair) {
    if (samples[pair.a].empty() || samples[pair.b].empty()) return;
    comparisons.push_back({pair, mann_whitney(samples[pair.a], samples[pair.b])});
  };
  for (const Pair pair : declared) add(pair);
  // A declared comparison that lacks values still counts in the family.
  std::vector<double> p_values(declared.size(), 1);
  for (std::size_t i = 0; i < comparisons.size(); ++i) p_values[i] = comparisons[i].test.p;
  const std::vector<double> adjusted = holm_adjusted(p_values);
  for (std::size_t i = 0; i < comparisons.size(); ++i) comparisons[i].adjusted_p = adjusted[i];

  for (std::size_t b = 0; b < samples.size(); ++b) {
    for (std::size_t a = b + 1; a < samples.size(); ++a) {
      if (std::none_of(declared.begin(), declared.end(), [&](Pair pair) { return pair.same_as({a, b}); }))
        add({a, b});
    }
  }
  return comparisons;
}

Measure measure(std::string name, const Results& results, const Reading& read,
                const std::vector<Pair>& declared) {
  Measure measured{.name = std::move(name)};
  for (const std::vector<TrialResult>& trials : results) {
    std::vector<double>& sample = measured.samples.emplace_back();
    for (const TrialResult& trial : trials) {
      if (const std::optional<double> value = read(trial)) sample.push_back(*value);
    }
  }
  measured.comparisons = compare_all(measured.samples, declared);
  return measured;
}

std::optional<double> value_of(Metric metric, const TrialResult& trial) {
  switch (metric) {
    case Metric::kEdges:
      return trial.edges();
    case Metric::kBugs:
      return static_cast<double>(trial.bugs.size());
    case Metric::kCrashes:
      return trial.crashes;
    case Metric::kSpeed:
      break;
  }
  return trial.runs_per_second();
}

double cost_of(const BugId& bug, const TrialResult& trial, const Budget& budget) {
  for (const Sighting& sighting : trial.bugs) {
    if (sighting.bug == bug) return sighting.moment.spent(budget);
  }
  return std::numeric_limits<double>::infinity();
}

std::vector<BugId> bugs_in_order_found(const Results& results, const Budget& budget) {
  std::vector<Sighting> sightings;
  for (const std::vector<TrialResult>& trials : results) {
    for (const TrialResult& trial : trials)
      sightings.insert(sightings.end(), trial.bugs.begin(), trial.bugs.end());
  }
  std::stable_sort(sightings.begin(), sightings.end(), [&](const Sighting& a, const Sighting& b) {
    return a.moment.spent(budget) < b.moment.spent(budget);
  });
  std::vector<BugId> bugs;
  for (const Sighting& sighting : sightings) {
    if (std::find(bugs.begin(), bugs.end(), sighting.bug) == bugs.end()) bugs.push_back(sighting.bug);
  }
  return bugs;
}

}  // namespace

Analysis analyse(const Plan& plan, const Results& results) {
  Analysis analysis;
  for (const std::string_view name : kMetricNames) {
    const auto metric = static_cast<Metric>(analysis.metrics.size());
    const auto read = [&](const TrialResult& trial) { return value_of(metric, trial); };
    analysis.metrics.push_back(measure(std::string{name}, results, read,
                                       metric == plan.metric ? plan.declared : std::vector<Pair>{}));
  }
  for (const BugId& bug : bugs_in_order_found(results, plan.budget)) {
    const auto read = [&](const TrialResult& trial) { return cost_of(bug, trial, plan.budget); };
    analysis.bugs.push_back(
        {bug, measure("bug-" + std::to_string(analysis.bugs.size() + 1), results, read, {})});
  }
  return analysis;
}

bool can_reach_significance(const Plan& plan) {
  const std::vector<double> low(plan.trials, 0);
  const std::vector<double> high(plan.trials, 1);
  return mann_whitney(low, high).p * static_cast<double>(plan.declared.size()) < kSignificanceLevel;
}

}  // namespace beagle::compare
