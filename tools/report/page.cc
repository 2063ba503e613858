#include <algorithm>

#include "base/elf_file.h"
#include "base/error.h"
#include "base/text.h"
#include "base/text_file.h"
#include "base/version.h"
#include "tools/cli/layout.h"
#include "tools/page/html.h"
#include "tools/plot/plots.h"
#include "tools/report/guards.h"
#include "tools/report/report.h"
#include "tools/report/source_texts.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;
using namespace page;

constexpr std::size_t kMostGuards = 20;
constexpr std::size_t kInputBytesShown = 256;

constexpr std::string_view kStyle = R"(
body { max-width: 66rem; }
h2 { font-size: 1.3rem; border-bottom: 1px solid var(--faint); }
a { color: light-dark(#0b62b5, #79b8ff); text-decoration: none; }
.tiles { display: flex; flex-wrap: wrap; gap: .8rem; margin: 1rem 0; }
.tiles > * { flex: 1; background: #8881; border-radius: 6px; padding: .5rem .9rem; white-space: nowrap; color: inherit; }
.tiles b { display: block; font-size: 1.25rem; }
details { border-bottom: 1px solid var(--faint); }
summary { cursor: pointer; padding: .35rem 0; overflow-wrap: anywhere; }
summary > .figures { float: right; color: var(--dim); font-variant-numeric: tabular-nums; }
meter { margin-left: .6rem; }
.badge { display: inline-block; width: 4.5rem; text-align: center; border-radius: 4px; background: #8883; font-size: .85rem; }
.high { background: #c62828; color: #fff; }
.medium { background: #f0b030; color: #000; }
.gone { background: #009e7355; }
dl { margin: .3rem 0 1rem 1rem; }
dd { white-space: pre-wrap; }
pre, code { font: .82rem/1.45 ui-monospace, monospace; }
pre { overflow-x: auto; background: #8881; margin: .4rem 0 1rem; tab-size: 4; }
dd pre { padding: .5rem; margin: 0; }
td, th { text-align: left; }
.source > span { display: block; min-width: max-content; scroll-margin-top: 8rem; }
.source i { color: var(--dim); font-style: normal; user-select: none; }
.hit { background: #009e7326; }
.miss { background: #e5393540; }
:target { outline: 2px solid #e69f00; }
)";

/// `html` is markup already.
std::string wrapped(const char* tag, const std::string& html) {
  return format("<%s>%s</%s>", tag, html.c_str(), tag);
}

std::string row(const char* tag, const std::vector<std::string>& cells) {
  std::string html;
  for (const std::string& cell : cells) html += wrapped(tag, cell);
  return wrapped("tr", html) + "\n";
}

std::string table(const std::vector<std::string>& heads, const std::string& rows) {
  return scrolling(wrapped("table", row("th", heads) + rows));
}

std::string preformatted(const std::string& text) {
  std::string html;
  for (const std::string& line : text_lines(as_bytes(text))) html += escaped(line) + "\n";
  return html.empty() ? "" : wrapped("pre", html);
}

std::string bug_html(const Bug& bug, const Gate& gate, const SourceTexts& sources) {
  const Fault& fault = bug.fault;
  std::string fields;
  const auto field = [&](const char* name, const std::string& html) {
    if (!html.empty()) fields += wrapped("dt", name) + wrapped("dd", html) + "\n";
  };
  const ByteView start = input_of(bug.input).first(std::min(input_of(bug.input).size(), kInputBytesShown));
  if (!fault.site.module.empty()) {
    field("Location",
          sources.link(fault.site.file, fault.site.line, describe(fault.site)) + preformatted(fault.source));
  }
  field("Not checked", escaped(bug.not_checked));
  field("Note", escaped(fault.missing));
  field("Checking build", join(bug.invocation.through.names(), "+"));
  field("Also left at exit", preformatted(join(bug.also_at, "\n")));
  field("Input", escaped(input_text(bug)) + preformatted(printable(as_text(start))));
  field("To reproduce", escaped("Worked in " + reliability_text(bug)) + preformatted(bug.command));
  field("The conversation", preformatted(fault.conversation));
  field(fault.sanitizer_report.empty() ? "Stack" : "The sanitizer's report",
        preformatted(evidence_text(fault)));
  field("The program's last output", preformatted(fault.output));
  const std::string badge{bug.gone ? "gone" : gate.known.holds(bug) ? "known" : severity_of(fault)};
  const std::string summary =
      element("span", bug.id + ", " + count_of(bug.found_in.size(), "input", "inputs"), "figures") +
      element("span", badge, "badge " + badge) + escaped(headline(fault)) + gate.age_of(bug) +
      (bug.not_checked.empty() ? "" : " (not checked)");
  return R"(<details class="bug">)" + wrapped("summary", summary) + wrapped("dl", fields) + "</details>\n";
}

std::string guards_html(const SourceCoverage& coverage, const SourceTexts& sources) {
  constexpr std::size_t kSourceWidth = 56;
  if (coverage.guards.empty()) return {};
  std::string rows;
  for (const auto& guard : std::span{coverage.guards}.first(std::min(coverage.guards.size(), kMostGuards))) {
    const std::string* const line = sources.line_text(guard.file, guard.line);
    std::string text = line != nullptr ? printable(*line) : "";
    rows += row("td", {with_commas(guard.lines_behind),
                       sources.link(guard.file, guard.line,
                                    sources.name(guard.file) + ":" + std::to_string(guard.line)),
                       escaped(function_name(guard.function)),
                       element("code", clip(text.erase(0, text.find_first_not_of(' ')), kSourceWidth)),
                       escaped(advice_on(guard))});
  }
  return element("h2", "Branches that guard the most unreached code") +
         element(
             "p",
             "Each was reached, but never went one of its ways. Those that the input controls come first.",
             "note") +
         table({"Lines behind", "Branch", "Function", "Source", "What would open it"}, rows);
}

std::string options_html(const std::vector<OpenedCode::Option>& options) {
  if (options.empty()) return {};
  std::string rows;
  for (const OpenedCode::Option& option : options) {
    std::vector<std::string> functions;
    std::ranges::transform(option.functions, std::back_inserter(functions), function_name);
    rows += row("td", {element("code", printable(option.name)), with_commas(option.inputs),
                       with_commas(option.edges), escaped(join(functions, ", "))});
  }
  return element("h2", "Options, and the code that each opened") +
         element("p", "No input reached these edges without the option.", "note") +
         table({"Option", "Inputs", "Edges", "Mostly in"}, rows);
}

std::string file_html(const std::string& path, const SourceCoverage::File& file, const SourceTexts& sources) {
  std::multimap<std::uint32_t, std::string> rows_by_line;
  for (const auto& [name, function] : file.functions) {
    constexpr std::size_t kNameWidth = 80;
    rows_by_line.emplace(
        function.line,
        row("td", {sources.link(path, function.line, clip(printable(demangled(name)), kNameWidth)),
                   function.inputs > 0 ? with_commas(function.inputs) : element("span", "never run", "miss"),
                   function.lines.total > 0 ? tally_text(function.lines) : ""}));
  }
  std::string rows;
  for (const auto& [line, html] : rows_by_line) rows += html;
  const bool has_lines = !file.inputs_by_line.empty();
  const Tally tally = has_lines ? file.line_tally() : file.function_tally();
  const std::string figures =
      format(R"(<span class="figures">%s %s<meter value="%zu" max="%zu"></meter></span>)",
             has_lines ? "lines" : "functions", tally_text(tally).c_str(), tally.reached, tally.total);
  return R"(<details class="file">)" + wrapped("summary", figures + escaped(sources.name(path))) +
         table({"Function", "Inputs", "Lines"}, rows) + sources.listing(path, file) + "</details>\n";
}

std::string coverage_html(const CampaignReport& report, const SourceCoverage& coverage,
                          const SourceTexts& sources) {
  std::string html = options_html(report.options) + guards_html(coverage, sources) +
                     R"(<h2 id="coverage">Source coverage</h2>)";
  html += element("p",
                  "From " + count_of(report.inputs, "input", "inputs") + ", in " + sources.root().native() +
                      ". Beside each line that has code is how many inputs ran it, at the least.",
                  "note");
  for (const auto& [path, file] : coverage.files) html += file_html(path, file, sources);
  return html;
}

std::string instances_html(const std::vector<History>& instances) {
  const auto last = [](const Series& series) {
    return series.points.empty() ? "" : with_commas(static_cast<std::uint64_t>(series.points.back().value));
  };
  std::string rows;
  for (const History& each : instances) {
    rows += row("td", {escaped(each.name), duration_text(std::chrono::duration<double>{each.seconds}),
                       abbreviated(each.runs), last(each.edges) + " " + escaped(each.edges.name),
                       last(each.queue), last(each.crashes), last(each.hangs)});
  }
  return R"(<h2 id="instances">Instances</h2>)" +
         table({"Name", "Time", "Runs", "Coverage", "Queue", "Crashes", "Hangs"}, rows);
}

std::string change_html(const ChangeReach& change, const SourceTexts& sources) {
  std::string rows;
  for (const auto& [path, file] : change.files) {
    const auto links = [&, path = path](const std::set<std::uint32_t>& lines) {
      std::vector<std::string> all;
      for (const LineRange range : ranges_of(lines))
        all.push_back(sources.link(path, range.first, range.text()));
      return join(all, ", ");
    };
    rows += row("td", {escaped(sources.name(path)), links(file.reached), links(file.missed)});
  }
  std::string html = R"(<h2 id="change">The change</h2>)" + element("p", change.headline(), "note");
  return rows.empty() ? html : html + table({"File", "Reached", "Never reached"}, rows);
}

std::string builds_html(const CampaignReport& report) {
  std::string rows;
  for (const auto& [instance, build] : report.builds) {
    std::vector<std::string> checks = build.checking.own_builds;
    for (const auto& name : build.checking.wanted().names()) checks.emplace_back(name);
    rows += row("td", {escaped(instance), element("code", shell_line(build.target.command)),
                       escaped(join(build.build.sanitizers.names(), ", ")), escaped(join(checks, ", "))});
  }
  if (rows.empty()) return {};
  return R"(<h2 id="builds">Builds</h2>)" +
         table({"Campaign", "Command", "Its own sanitizers", "Checking builds asked for"}, rows);
}

std::string tiles_html(const CampaignReport& report) {
  const auto tile = [](const char* anchor, const char* name, const std::string& value) {
    return format(R"(<a href="#%s">%s<b>%s</b></a>)", anchor, name, value.c_str());
  };
  const auto open = static_cast<std::uint64_t>(std::ranges::count(report.bugs.bugs, false, &Bug::gone));
  std::string html =
      tile("bugs", "Bugs", with_commas(open) + (report.bugs.incomplete() ? ", not all checked" : ""));
  if (report.coverage) {
    html += tile("coverage", "Lines", tally_text(report.coverage->line_tally())) +
            tile("coverage", "Functions", tally_text(report.coverage->function_tally()));
  }
  html += tile("time", "Runs", abbreviated(report.history.runs)) +
          tile("time", "Time", duration_text(std::chrono::duration<double>{report.history.seconds}));
  if (report.instances.size() > 1)
    html += tile("instances", "Instances", with_commas(report.instances.size()));
  return R"(<div class="tiles">)" + html + "</div>\n";
}

}  // namespace

std::string report_page(const CampaignReport& report, const Gate& gate) {
  const std::vector<std::string>& command = report.bugs.usual.target.command;
  const SourceTexts sources{report};
  std::string html = begin(
      "Fuzzing " + (command.empty() ? report.bugs.folder : fs::path{command.front()}).filename().native(),
      kStyle);
  html += element("p", shell_line(command), "note") + tiles_html(report);
  for (const std::string& caveat : report.caveats) html += element("p", caveat, "caveat");
  html += R"(<h2 id="bugs">Bugs</h2>)";
  if (!report.checks.empty()) html += element("p", report.checks, "note");
  for (const std::string& note : report.bugs.notes) html += element("p", note, "note");
  for (const std::string& gap : report.bugs.gaps()) html += element("p", gap, "caveat");
  if (report.bugs.bugs.empty()) html += element("p", "None is listed.");
  for (const Bug* bug : report.bugs.by_severity()) html += bug_html(*bug, gate, sources);
  if (gate.change) html += change_html(*gate.change, sources);
  if (report.coverage) html += coverage_html(report, *report.coverage, sources);
  html += R"(<h2 id="time">Over time</h2>)" + plots_html(report.history);
  if (report.instances.size() > 1) html += instances_html(report.instances);
  html += builds_html(report);
  return html + element("p", "Made by Beagle " + std::string{kVersion} + ".", "note") + "</html>\n";
}

}  // namespace beagle
