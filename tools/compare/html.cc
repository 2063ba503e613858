#include "tools/compare/html.h"

#include "base/text.h"
#include "base/version.h"
#include "tools/compare/charts.h"

namespace beagle::compare {
namespace {

constexpr std::string_view kStyle = R"(
:root { color-scheme: light dark; --faint: #8884; --dim: #5c6470; }
@media (prefers-color-scheme: dark) { :root { --dim: #a2aab6; } }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 58rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.6rem; margin-bottom: 0; }
h2 { font-size: 1.1rem; margin: 2rem 0 .4rem; }
h1, p, dd { overflow-wrap: anywhere; }
.note { color: var(--dim); font-size: .9rem; margin: .4rem 0; }
.verdict, .caveat { border-left: 4px solid #888; padding: .3rem .8rem; margin: .4rem 0; background: #8881; }
.significant { border-color: #009e73; font-weight: 600; }
.caveat { border-color: #e69f00; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap; }
th, td { padding: .25rem 0 .25rem 1.6rem; text-align: right; border-bottom: 1px solid var(--faint); }
th { color: var(--dim); font-weight: 500; }
tr > :first-child { text-align: left; padding-left: 0; }
dt { font-weight: 600; }
dd { font-family: monospace; font-size: .85rem; margin: 0 0 .4rem 1rem; }
figure { margin: 0; }
label { display: inline-block; margin-right: 1.2rem; cursor: pointer; }
input { accent-color: var(--c); }
svg { width: 100%; min-width: 36rem; }
svg text { font-size: 13px; fill: var(--dim); }
.grid { stroke: var(--faint); }
.band { fill: var(--c); opacity: .18; }
.median { fill: none; stroke: var(--c); stroke-width: 2; stroke-linejoin: round; }
g:hover > .median { stroke-width: 4; }
circle { fill: var(--c); opacity: .75; }
)";

std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : printable(text)) {
    const bool markup = std::string_view{"&<>\"'"}.find(c) != std::string_view::npos;
    result += markup ? format("&#%d;", c) : std::string{c};
  }
  return result;
}

std::string element(const std::string& tag, std::string_view text, const std::string& style = "") {
  return "<" + tag + (style.empty() ? "" : " class=\"" + style + "\"") + ">" + escaped(text) + "</" + tag +
         ">\n";
}

/// Each configuration's colour, and the rule by which its tick box hides its curve.
std::string series_styles(std::size_t count) {
  // The first six are Okabe and Ito's, which colour-blind readers can tell apart.
  constexpr const char* kColours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00",
                                      "#56b4e9", "#8c6d31", "#7b4fd0", "#7f7f7f", "#d62756",
                                      "#8fb300", "#00b3b3", "#e040e0", "#5a7d9a"};
  std::string css;
  for (std::size_t i = 0; i < count; ++i) {
    css += format(".c%zu { --c: %s; }\n", i, kColours[i % std::size(kColours)]);
    css += format("figure:has(input.c%zu:not(:checked)) g.c%zu { display: none; }\n", i, i);
  }
  return css;
}

std::string scrolling(const std::string& html) { return "<div class=\"scroll\">" + html + "</div>\n"; }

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
                      const Report& report) {
  const std::string title =
      "Fuzzing " + std::filesystem::path{plan.target.command.front()}.filename().string() + ": a comparison";
  std::string html = "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n";
  html +=
      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n" + element("title", title);
  html += "<style>" + std::string{kStyle} + series_styles(plan.configurations.size()) + "</style>\n";
  html += element("h1", title) + element("p", report.setting, "note");
  for (const Verdict& verdict : report.verdicts) {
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
