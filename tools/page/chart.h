#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

// The parts of an SVG chart. All text is escaped here.
namespace beagle::page {

inline constexpr double kWidth = 900;
inline constexpr double kRight = kWidth - 30;
inline constexpr double kTop = 12;
/// Below the plot, for the axis's figures and title.
inline constexpr double kFoot = 48;

/// Maps values to pixels.
struct Axis {
  double least;
  double most;
  double from;
  double to;
  double step = round_step(most - least);

  /// 1, 2 or 5 times a power of ten, for five to ten marks.
  static double round_step(double range) {
    const double power = std::pow(10, std::floor(std::log10(range / 10)));
    for (const double factor : {1, 2, 5}) {
      if (range / (factor * power) <= 10) return factor * power;
    }
    return 10 * power;
  }

  /// Widened to whole marks, which are at least 1 apart.
  static Axis around(double least, double most, double from, double to) {
    const double step = std::max(round_step(std::max(most - least, 1.0)), 1.0);
    const double first = std::max(std::ceil(least / step) - 1, 0.0);
    return {first * step, (std::floor(most / step) + 1) * step, from, to, step};
  }

  [[nodiscard]] double operator()(double value) const {
    return from + (value - least) / (most - least) * (to - from);
  }

  [[nodiscard]] std::vector<double> marks() const {
    std::vector<double> values(static_cast<std::size_t>((most - least) / step + 1e-9) + 1);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = least + static_cast<double>(i) * step;
    return values;
  }
};

[[nodiscard]] std::string line(const char* style, double x1, double y1, double x2, double y2);
[[nodiscard]] std::string label(const char* anchor, double x, double y, const std::string& text);
/// Opens the picture, and draws the horizontal axis under a plot that ends at `bottom`.
[[nodiscard]] std::string begin_chart(const std::string& description, const Axis& x, double bottom,
                                      const std::string& title);
/// The vertical axis of a plot that starts at `left`.
[[nodiscard]] std::string value_marks(const Axis& y, double left);
/// Gives `shapes` the colour of series `index`.
[[nodiscard]] std::string series(std::size_t index, const std::string& name, const std::string& shapes);

}  // namespace beagle::page
