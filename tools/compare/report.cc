#include "tools/compare/report.h"

#include <algorithm>
#include <cinttypes>
#include <cmath>
#include <cstring>

#include "base/text.h"
#include "tools/cli/layout.h"

namespace beagle::compare {
namespace {

using Row = std::vector<std::string>;

/// The rest are in the CSV files.
constexpr std::size_t kMostBugsShown = 10;

std::string p_text(double p) { return p < 0.0001 ? "<0.0001" : format("%.4f", p); }

std::string median_text(const std::vector<double>& sample) {
  return sample.empty() ? "-" : figure(spread_of(sample).median);
}

std::string quartiles_text(const std::vector<double>& sample) {
  if (sample.empty()) return "-";
  const Spread spread = spread_of(sample);
  return figure(spread.lower_quartile) + " to " + figure(spread.upper_quartile);
}

std::string change_text(const Measure& measure, Pair pair) {
  const double a = spread_of(measure.samples[pair.a]).median;
  const double b = spread_of(measure.samples[pair.b]).median;
  if (b == 0) return "+" + figure(a);
  return a >= 2 * b ? format("%.2fx", a / b) : format("%+.1f%%", 100 * (a / b - 1));
}

Table medians_table(const Plan& plan, const Analysis& analysis) {
  Table table{"Medians", "", {{"configuration"}}};
  for (const Configuration& configuration : plan.configurations) table.rows.push_back({configuration.name});
  for (std::size_t m = 0; m < analysis.metrics.size(); ++m) {
    const Measure& measure = analysis.metrics[m];
    const bool tested = static_cast<Metric>(m) == plan.metric;
    table.rows[0].push_back(static_cast<Metric>(m) == Metric::kSpeed ? "runs/s" : measure.name);
    if (tested) table.rows[0].emplace_back("quartiles");
    for (std::size_t i = 0; i < measure.samples.size(); ++i) {
      table.rows[i + 1].push_back(median_text(measure.samples[i]));
      if (tested) table.rows[i + 1].push_back(quartiles_text(measure.samples[i]));
    }
  }
  return table;
}

void add_comparison_tables(const Plan& plan, const Measure& measure, std::vector<Table>& tables) {
  Table declared{
      "Declared comparisons of " + noun_for(plan.metric),
      "A12 is the chance that a trial of the first beats a trial of the second. p is from the two-sided "
      "Mann-Whitney U test, and Holm's p allows for the number of comparisons.",
      {{"comparison", "median", "A12", "U", "p", "Holm p"}}};
  Table others{"Other comparisons with the baseline",
               "These only describe: they were not declared, and their p is not corrected.",
               {{"comparison", "median", "A12", "U", "p"}}};
  for (const auto& [pair, test, adjusted_p] : measure.comparisons) {
    Row row{plan.configurations[pair.a].name + " vs " + plan.configurations[pair.b].name,
            change_text(measure, pair), format("%.2f", test.a12), format("%g", test.u), p_text(test.p)};
    if (adjusted_p) row.push_back(p_text(*adjusted_p));
    if (adjusted_p || pair.b == 0) (adjusted_p ? declared : others).rows.push_back(row);
  }
  for (const Table& table : {declared, others}) {
    if (table.rows.size() > 1) tables.push_back(table);
  }
}

Table bug_table(const Plan& plan, const Bug& bug) {
  const auto cost_text = [](double cost) { return std::isinf(cost) ? "not reached" : figure(cost); };
  Table table{(plan.budget.in_runs() ? "Runs to " : "Seconds to ") + bug.cost.name + ": " + bug.id.headline,
              "",
              {{"configuration", "found in", "lower quartile", "median", "upper quartile"}}};
  for (std::size_t i = 0; i < plan.configurations.size(); ++i) {
    const std::vector<double>& costs = bug.cost.samples[i];
    const auto found =
        std::count_if(costs.begin(), costs.end(), [](double cost) { return std::isfinite(cost); });
    const Spread spread = spread_of(costs);
    table.rows.push_back({plan.configurations[i].name, format("%td of %zu", found, costs.size()),
                          cost_text(spread.lower_quartile), cost_text(spread.median),
                          cost_text(spread.upper_quartile)});
  }
  return table;
}

Conclusion verdict_on(const Plan& plan, const Measure& measure, Pair pair) {
  const std::string& a = plan.configurations[pair.a].name;
  const std::string& b = plan.configurations[pair.b].name;
  const std::string noun = noun_for(plan.metric);
  for (const Comparison& comparison : measure.comparisons) {
    if (!comparison.pair.same_as(pair)) continue;
    const std::string medians = " (medians " + median_text(measure.samples[pair.a]) + " and " +
                                median_text(measure.samples[pair.b]) + ").";
    if (!comparison.significant()) {
      return {join(Row{"No significant difference in", noun, "between", a, "and", b}, " ") + medians};
    }
    const char* direction = comparison.test.a12 > 0.5 ? "more" : "fewer";
    return {join(Row{a, "has significantly", direction, noun, "than", b}, " ") + medians, true};
  }
  return {a + " and " + b + " cannot be compared: one of them does not report its runs."};
}

std::vector<std::string> caveats_on(const Plan& plan, const Results& results, const Analysis& analysis) {
  std::vector<std::string> caveats;
  if (!can_reach_significance(plan)) {
    caveats.push_back("With " + count_of(plan.trials, "trial", "trials") +
                      " each, no difference could be significant. Raise -n; finished trials are kept.");
  }
  for (std::size_t i = 0; i < results.size(); ++i) {
    const std::string prefix = plan.configurations[i].name + ": ";
    std::uint64_t early = 0;
    std::uint64_t unrepeated = 0;
    for (const TrialResult& trial : results[i]) {
      early += trial.ended_early ? 1 : 0;
      unrepeated += trial.unrepeated_crashes;
    }
    if (early > 0)
      caveats.push_back(prefix + count_of(early, "trial", "trials") + " ended early, at a finding.");
    if (unrepeated > 0) {
      caveats.push_back(prefix + count_of(unrepeated, "saved crash", "saved crashes") +
                        " did not crash the target on replay, and did not count.");
    }
  }
  if (analysis.bugs.size() > kMostBugsShown) {
    caveats.push_back(format("Only the first %zu of %zu bugs are shown; the CSV files have all.",
                             kMostBugsShown, analysis.bugs.size()));
  }
  return caveats;
}

std::string paragraph(const std::string& text, Ink ink, const Terminal& terminal) {
  constexpr std::size_t kWidest = 100;
  std::string lines;
  for (const std::string& line : wrap(text, std::min(terminal.columns - 1, kWidest))) {
    lines += terminal.paint(ink, line) + "\n";
  }
  return lines;
}

std::string table_text(const Table& table, const Terminal& terminal) {
  std::vector<std::size_t> widths(table.rows.front().size());
  for (const Row& row : table.rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  std::string text = terminal.paint(Ink::kAccent, table.title) + "\n";
  for (const Row& row : table.rows) {
    std::string line = "  " + pad_right(row[0], widths[0]);
    for (std::size_t i = 1; i < row.size(); ++i) line += pad_left(row[i], widths[i] + 2);
    text += terminal.paint(&row == &table.rows.front() ? Ink::kDim : Ink::kPlain, line) + "\n";
  }
  return text + paragraph(table.note, Ink::kDim, terminal);
}

}  // namespace

std::string figure(double value) {
  if (value < 100) return format("%.3g", value);
  return with_commas(static_cast<std::uint64_t>(std::llround(value)));
}

std::string noun_for(Metric metric) {
  return metric == Metric::kSpeed ? "runs per second" : std::string{kMetricNames[static_cast<int>(metric)]};
}

Summary make_report(const Plan& plan, const Results& results, const Analysis& analysis) {
  Summary report;
  report.setting = count_of(plan.trials, "trial", "trials") + " of " + with_commas(plan.budget.amount) + " " +
                   std::string{plan.budget.unit_name()} +
                   " for each configuration, judged by replay through " +
                   printable(shell_line(plan.target.command));
  report.tables.push_back(medians_table(plan, analysis));
  add_comparison_tables(plan, analysis.of(plan.metric), report.tables);
  for (std::size_t i = 0; i < std::min(analysis.bugs.size(), kMostBugsShown); ++i) {
    report.tables.push_back(bug_table(plan, analysis.bugs[i]));
  }
  for (const Pair pair : plan.declared)
    report.conclusions.push_back(verdict_on(plan, analysis.of(plan.metric), pair));
  report.caveats = caveats_on(plan, results, analysis);
  return report;
}

std::string terminal_text(const Summary& report, const Terminal& terminal) {
  std::string text = paragraph(report.setting, Ink::kPlain, terminal) + "\n";
  for (const Table& table : report.tables) text += table_text(table, terminal) + "\n";
  // Whole lines, for scripts that search them.
  for (const Conclusion& verdict : report.conclusions) {
    text += terminal.paint(verdict.significant ? Ink::kGood : Ink::kBold, verdict.sentence) + "\n";
  }
  for (const std::string& caveat : report.caveats) text += terminal.paint(Ink::kWarning, caveat) + "\n";
  return text;
}

}  // namespace beagle::compare
