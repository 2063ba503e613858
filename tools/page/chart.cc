#include "tools/page/chart.h"

#include "base/text.h"
#include "tools/cli/layout.h"
#include "tools/page/html.h"

namespace beagle::page {
namespace {

std::string mark_text(const Axis& axis, double mark) {
  if (axis.step >= 100'000) return abbreviated(mark);
  return mark < 100 ? format("%.3g", mark) : with_commas(static_cast<std::uint64_t>(std::llround(mark)));
}

}  // namespace

std::string line(const char* style, double x1, double y1, double x2, double y2) {
  return format(R"(<line class="%s" x1="%.1f" y1="%.1f" x2="%.1f" y2="%.1f"/>)", style, x1, y1, x2, y2);
}

std::string label(const char* anchor, double x, double y, const std::string& text) {
  return format(R"(<text text-anchor="%s" x="%.1f" y="%.1f">%s</text>)", anchor, x, y, escaped(text).c_str());
}

std::string begin_chart(const std::string& description, const Axis& x, double bottom,
                        const std::string& title) {
  std::string svg = format(R"(<svg role="img" aria-label="%s" viewBox="0 0 %.0f %.0f">)",
                           escaped(description).c_str(), kWidth, bottom + kFoot);
  for (const double mark : x.marks()) {
    svg += line("grid", x(mark), kTop, x(mark), bottom);
    svg += label("middle", x(mark), bottom + 18, mark_text(x, mark));
  }
  return svg + label("middle", (x.from + x.to) / 2, bottom + 40, title) + "\n";
}

std::string value_marks(const Axis& y, double left) {
  std::string svg;
  for (const double mark : y.marks()) {
    svg += line("grid", left, y(mark), kRight, y(mark)) +
           label("end", left - 8, y(mark) + 4, mark_text(y, mark));
  }
  return svg;
}

std::string series(std::size_t index, const std::string& name, const std::string& shapes) {
  return format(R"(<g class="c%zu"><title>%s</title>)", index, escaped(name).c_str()) + shapes + "</g>\n";
}

}  // namespace beagle::page
