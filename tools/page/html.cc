#include "tools/page/html.h"

#include "base/text.h"

namespace beagle::page {
namespace {

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --faint: #8884; --dim: #5c6470; }
@media (prefers-color-scheme: dark) { :root { --dim: #a2aab6; } }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 58rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.6rem; margin-bottom: 0; }
h2 { font-size: 1.1rem; margin: 2rem 0 .4rem; }
h1, p, dd { overflow-wrap: anywhere; }
.note { color: var(--dim); font-size: .9rem; margin: .4rem 0; }
.verdict, .caveat { border-left: 4px solid #888; padding: .3rem .8rem; margin: .4rem 0; background: #8881; }
.caveat { border-color: #e69f00; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap; }
th, td { padding: .25rem 0 .25rem 1.6rem; text-align: right; border-bottom: 1px solid var(--faint); }
th { color: var(--dim); font-weight: 500; }
tr > :first-child { text-align: left; padding-left: 0; }
dt { font-weight: 600; }
dd { font-family: monospace; font-size: .85rem; margin: 0 0 .4rem 1rem; }
svg { width: 100%; min-width: 36rem; }
svg text { font-size: 13px; fill: var(--dim); }
.grid { stroke: var(--faint); }
.median { fill: none; stroke: var(--c); stroke-width: 2; stroke-linejoin: round; }
h3 { font-size: 1rem; margin: 1.2rem 0 .2rem; }
.layer { fill: var(--c); opacity: .85; stroke: #fff8; stroke-width: .5; }
.key { border-left: .9rem solid var(--c); padding: 0 .8rem 0 .3rem; font-size: .85rem; display: inline-block; }
)";

// The first six are Okabe and Ito's, which colour-blind readers can tell apart.
constexpr const char* kColours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00",
                                    "#56b4e9", "#8c6d31", "#7b4fd0", "#7f7f7f", "#d62756",
                                    "#8fb300", "#00b3b3", "#e040e0", "#5a7d9a"};

}  // namespace

std::string begin(std::string_view title, std::string_view style) {
  std::string html{kHead};
  for (std::size_t i = 0; i < kStyledSeries; ++i)
    html += format(".c%zu { --c: %s; }\n", i, kColours[i % std::size(kColours)]);
  return html.append(style) + "</style>\n" + element("title", title) + element("h1", title);
}

std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : printable(text)) {
    const bool markup = std::string_view{"&<>\"'"}.find(c) != std::string_view::npos;
    result += markup ? format("&#%d;", c) : std::string{c};
  }
  return result;
}

std::string element(const std::string& tag, std::string_view text, const std::string& style) {
  return "<" + tag + (style.empty() ? "" : " class=\"" + style + "\"") + ">" + escaped(text) + "</" + tag +
         ">\n";
}

std::string scrolling(const std::string& html) { return "<div class=\"scroll\">" + html + "</div>\n"; }

}  // namespace beagle::page
