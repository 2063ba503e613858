#include "tools/compare/charts.h"

#include <algorithm>
#include <limits>

#include "base/text.h"
#include "tools/compare/report.h"
#include "tools/page/chart.h"

namespace beagle::compare {
namespace {

using namespace page;

std::string band(const std::vector<Spread>& curve, const Axis& x, const Axis& y) {
  const auto point = [&](std::size_t i, double value) {
    const double share = static_cast<double>(i) / static_cast<double>(curve.size() - 1);
    return format("%.1f,%.1f ", x(share * x.most), y(value));
  };
  std::string outline;
  std::string median;
  for (std::size_t i = 0; i < curve.size(); ++i) {
    outline += point(i, curve[i].upper_quartile);
    median += point(i, curve[i].median);
  }
  for (std::size_t i = curve.size(); i-- > 0;) outline += point(i, curve[i].lower_quartile);
  return R"(<polygon class="band" points=")" + outline + R"("/><polyline class="median" points=")" + median +
         "\"/>";
}

std::string trial_row(const std::vector<double>& sample, const Axis& x, double middle) {
  const Spread spread = spread_of(sample);
  std::string svg =
      format(R"(<rect class="band" x="%.1f" y="%.1f" width="%.1f" height="22"/>)", x(spread.lower_quartile),
             middle - 11, x(spread.upper_quartile) - x(spread.lower_quartile));
  svg += line("median", x(spread.median), middle - 11, x(spread.median), middle + 11);
  for (std::size_t i = 0; i < sample.size(); ++i) {
    // Staggered, so that equal values do not hide one another.
    const double offset = static_cast<double>((i * 3 + 2) % 5) * 3.5 - 7;
    svg += format(R"(<circle cx="%.1f" cy="%.1f" r="3"><title>%s</title></circle>)", x(sample[i]),
                  middle + offset, figure(sample[i]).c_str());
  }
  return svg;
}

}  // namespace

Spread coverage_at(const std::vector<TrialResult>& trials, const Budget& budget, double spent) {
  std::vector<double> edges;
  for (const TrialResult& trial : trials) {
    const auto next =
        std::partition_point(trial.coverage.begin(), trial.coverage.end(),
                             [&](const CoverageStep& step) { return step.moment.spent(budget) <= spent; });
    edges.push_back(next == trial.coverage.begin() ? 0 : std::prev(next)->edges);
  }
  return spread_of(edges);
}

std::string coverage_chart(const Plan& plan, const Results& results) {
  constexpr int kSteps = 200;
  constexpr double kLeft = 76;
  constexpr double kBottom = 400;
  const Axis x{0, static_cast<double>(plan.budget.amount), kLeft, kRight};
  std::vector<std::vector<Spread>> curves;
  double least = std::numeric_limits<double>::max();
  double most = 0;
  for (const std::vector<TrialResult>& trials : results) {
    std::vector<Spread>& curve = curves.emplace_back();
    for (int i = 0; i <= kSteps; ++i) curve.push_back(coverage_at(trials, plan.budget, x.most * i / kSteps));
    least = std::min(least, curve.front().lower_quartile);
    most = std::max(most, curve.back().upper_quartile);
  }
  const Axis y = Axis::around(least, most, kBottom, kTop);

  std::string svg =
      begin_chart("Edges covered as the trials go on", x, kBottom, std::string{plan.budget.unit_name()});
  svg += value_marks(y, kLeft);
  svg +=
      R"svg(<g transform="rotate(-90)">)svg" + label("middle", -(kTop + kBottom) / 2, 14, "edges") + "</g>\n";
  for (std::size_t i = 0; i < curves.size(); ++i)
    svg += series(i, plan.configurations[i].name, band(curves[i], x, y));
  return svg + "</svg>\n";
}

std::string trials_chart(const Plan& plan, const Measure& measure) {
  constexpr double kRowHeight = 32;
  constexpr double kLetterWidth = 8.5;
  double least = std::numeric_limits<double>::max();
  double most = 0;
  double left = 76;
  for (std::size_t i = 0; i < measure.samples.size(); ++i) {
    left = std::max(left, 16 + kLetterWidth * static_cast<double>(plan.configurations[i].name.size()));
    for (const double value : measure.samples[i]) {
      least = std::min(least, value);
      most = std::max(most, value);
    }
  }
  const Axis x = Axis::around(std::min(least, most), most, left, kRight);
  const double bottom = kTop + kRowHeight * static_cast<double>(measure.samples.size());
  std::string svg = begin_chart("The result of each trial", x, bottom, noun_for(plan.metric));
  for (std::size_t i = 0; i < measure.samples.size(); ++i) {
    const std::string& name = plan.configurations[i].name;
    const double middle = kTop + kRowHeight * (static_cast<double>(i) + 0.5);
    svg += label("end", left - 10, middle + 4, name);
    if (!measure.samples[i].empty()) svg += series(i, name, trial_row(measure.samples[i], x, middle));
  }
  return svg + "</svg>\n";
}

}  // namespace beagle::compare
