#include "tools/plot/plots.h"

#include <algorithm>
#include <span>

#include "base/text.h"
#include "tools/page/chart.h"
#include "tools/page/html.h"

namespace beagle {
namespace {

using namespace page;
using Points = std::vector<Series::Point>;

constexpr double kLeft = 76;
constexpr double kBottom = 200;
/// More points than pixels would only make the page larger.
constexpr std::size_t kMostPoints = 800;

Points thinned(const Points& points) {
  if (points.size() <= kMostPoints) return points;
  Points kept(kMostPoints);
  for (std::size_t i = 0; i < kMostPoints; ++i) kept[i] = points[i * (points.size() - 1) / (kMostPoints - 1)];
  return kept;
}

class Plot {
 public:
  Plot(double seconds, const Axis& y)
      : unit_{seconds > 5 * 3600 ? 3600.0
              : seconds > 300    ? 60.0
                                 : 1.0},
        x_{0, std::max(seconds, 0.1) / unit_, kLeft, kRight},
        y_{y} {}

  [[nodiscard]] std::string at(double seconds, double value) const {
    return format("%.1f,%.1f ", x_(seconds / unit_), y_(value));
  }

  void add(const std::string& name, const std::string& shape) {
    const std::size_t colour = count_++ % kStyledSeries;
    shapes_ += series(colour, name, shape);
    legend_ += element("span", name, format("key c%zu", colour));
  }

  [[nodiscard]] std::string html(const std::string& title) const {
    std::string svg = begin_chart(title, x_, kBottom,
                                  unit_ == 1    ? "seconds"
                                  : unit_ == 60 ? "minutes"
                                                : "hours");
    svg += value_marks(y_, kLeft);
    return element("h3", title) + scrolling(svg + shapes_ + "</svg>") +
           (count_ > 1 ? "<p>" + legend_ + "</p>\n" : "");
  }

 private:
  double unit_;
  Axis x_;
  Axis y_;
  std::size_t count_ = 0;
  std::string shapes_;
  std::string legend_;
};

/// A count holds until its next point; a rate is joined to it.
std::string curves(const std::string& title, double seconds, const std::vector<const Series*>& all,
                   bool steps) {
  double most = 0;
  for (const Series* each : all) {
    for (const Series::Point& point : each->points) most = std::max(most, point.value);
  }
  if (all.front()->points.empty()) return {};
  Plot plot{seconds, Axis::around(0, most, kBottom, kTop)};
  for (const Series* each : all) {
    const Points points = thinned(each->points);
    std::string line;
    for (std::size_t i = 0; i < points.size(); ++i) {
      if (steps && i > 0) line += plot.at(points[i].seconds, points[i - 1].value);
      line += plot.at(points[i].seconds, points[i].value);
    }
    if (!points.empty()) line += plot.at(seconds, points.back().value);
    plot.add(each->name, R"(<polyline class="median" points=")" + line + "\"/>");
  }
  return plot.html(title);
}

/// Each point describes the interval that it ends.
std::string stacked_shares(const History& history) {
  if (history.operators.empty() || history.operators.front().points.empty()) return {};
  Plot plot{history.seconds, {0, 100, kBottom, kTop, 20}};
  std::vector<double> below(kMostPoints);
  for (const Series& each : history.operators) {
    const Points points = thinned(each.points);
    std::string outline;
    std::string way_back;
    for (std::size_t i = 0; i < points.size(); ++i) {
      const double start = i == 0 ? 0 : points[i - 1].seconds;
      way_back.insert(0, plot.at(points[i].seconds, below[i]) + plot.at(start, below[i]));
      below[i] += points[i].value;
      outline += plot.at(start, below[i]) + plot.at(points[i].seconds, below[i]);
    }
    plot.add(format("%s %.0f%%", each.name.c_str(), points.back().value),
             R"(<polygon class="layer" points=")" + outline.append(way_back) + "\"/>");
  }
  return plot.html("Mutation operators, in percent of the choices") +
         element("p", "The key runs from the bottom layer up, with each operator's last share.", "note");
}

}  // namespace

std::string plots_html(const History& history) {
  const double seconds = history.seconds;
  return curves("Coverage, in " + history.edges.name, seconds, {&history.edges}, true) +
         curves("Speed, in " + history.speed.name, seconds, {&history.speed}, false) +
         curves("Finds", seconds, {&history.queue, &history.crashes, &history.hangs}, false) +
         stacked_shares(history);
}

}  // namespace beagle
