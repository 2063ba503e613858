#include "tools/compare/html.h"

#include "base/text.h"
#include "base/version.h"
#include "tools/compare/charts.h"
#include "tools/page/html.h"

namespace beagle::compare {
namespace {

using namespace page;

constexpr std::string_view kStyle = R"(
.significant { border-color: #009e73; font-weight: 600; }
figure { margin: 0; }
label { display: inline-block; margin-right: 1.2rem; cursor: pointer; }
input { accent-color: var(--c); }
.band { fill: var(--c); opacity: .18; }
g:hover > .median { stroke-width: 4; }
circle { fill: var(--c); opacity: .75; }
)";

/// The rule by which each configuration's tick box hides its curve.
std::string series_styles(std::size_t count) {
  std::string css;
  for (std::size_t i = 0; i < count; ++i) {
    css += format("figure:has(input.c%zu:not(:checked)) g.c%zu { display: none; }\n", i, i);
  }
  return css;
}

std::string table_html(const Table& table) {
  std::string rows;
  for (const std::vector<std::string>& row : table.rows) {
    rows += "<tr>";
    for (const std::string& cell : row) rows += element(&row == &table.rows.front() ? "th" : "td", cell);
    rows += "</tr>\n";
  }
  return element("h2", table.title) + scrolling("<table>" + rows + "</table>") +
         (table.note.empty() ? "" : element("p", table.note, "note"));
}

std::string charts_html(const Plan& plan, const Results& results, const Analysis& analysis) {
  std::string html = element("h2", "Coverage over time") + "<figure>\n";
  for (std::size_t i = 0; i < plan.configurations.size(); ++i) {
    html += format(R"(<label><input type="checkbox" class="c%zu" checked> %s</label>)", i,
                   escaped(plan.configurations[i].name).c_str());
  }
  html += scrolling(coverage_chart(plan, results));
  html += element("figcaption", "Each line is a median, and its band holds the middle half of the trials.",
                  "note");
  html +=
      "</figure>\n" + element("h2", "Every trial") + scrolling(trials_chart(plan, analysis.of(plan.metric)));
  return html + element("p", "Each dot is a trial. The box shows the quartiles and the median.", "note");
}

}  // namespace

std::string html_page(const Plan& plan, const Results& results, const Analysis& analysis,
                      const Summary& report) {
  const std::string title =
      "Fuzzing " + std::filesystem::path{plan.target.command.front()}.filename().string() + ": a comparison";
  std::string html = begin(title, std::string{kStyle} + series_styles(plan.configurations.size()));
  html += element("p", report.setting, "note");
  for (const Conclusion& verdict : report.conclusions) {
    html += element("p", verdict.sentence, verdict.significant ? "verdict significant" : "verdict");
  }
  for (const std::string& caveat : report.caveats) html += element("p", caveat, "caveat");
  html += charts_html(plan, results, analysis);
  for (const Table& table : report.tables) html += table_html(table);
  html += element("h2", "Configurations") + "<dl>\n";
  for (const Configuration& configuration : plan.configurations) {
    html += element("dt", configuration.name) + element("dd", definition_of(configuration));
  }
  return html + "</dl>\n" +
         element("p", "Made by afl-compare, Beagle " + std::string{kVersion} + ".", "note") + "</html>\n";
}

}  // namespace beagle::compare
