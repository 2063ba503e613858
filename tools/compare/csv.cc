#include "tools/compare/csv.h"

#include <algorithm>

#include "base/files.h"
#include "base/text.h"
#include "tools/cli/layout.h"
#include "tools/compare/report.h"

namespace beagle::compare {
namespace {

std::string field(const std::string& text) {
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + "\"";
}
std::string field(double number) { return format("%.10g", number); }
std::string field(std::optional<double> number) { return number ? field(*number) : ""; }
template <std::integral Number>
std::string field(Number number) {
  return std::to_string(number);
}

template <typename... Fields>
std::string row(const Fields&... fields) {
  return join(std::vector{field(fields)...}, ",") + "\n";
}

std::string seconds_of(Moment moment) { return format("%.3f", moment.seconds); }
std::string runs_of(Moment moment) { return format("%.0f", moment.runs); }

struct Files {
  std::string trials =
      "configuration,trial,seed,edges,corpus,crashes,bugs,runs,seconds,cpu_seconds,runs_per_second\n";
  std::string coverage = "configuration,trial,seconds,runs,edges\n";
  std::string bugs = "bug,signal,site,configuration,trial,seconds,runs,input\n";
  std::string summary = "configuration,metric,trials,min,q1,median,q3,max\n";
  std::string comparisons = "metric,a,b,declared,median_a,median_b,u,a12,p,p_holm,verdict\n";
};

void add_trial(Files& files, const Plan& plan, const Analysis& analysis, TrialId id,
               const TrialResult& trial) {
  const std::string& name = plan.name_of(id);
  files.trials +=
      row(name, id.number, plan.seed_of(id), trial.edges(), trial.corpus, trial.crashes, trial.bugs.size(),
          trial.runs == 0 ? "" : field(trial.runs), format("%.3f", trial.seconds),
          format("%.3f", trial.cpu_seconds), trial.runs_per_second());
  for (const CoverageStep& step : trial.coverage) {
    files.coverage += row(name, id.number, seconds_of(step.moment), runs_of(step.moment), step.edges);
  }
  for (const Sighting& sighting : trial.bugs) {
    const auto bug = std::find_if(analysis.bugs.begin(), analysis.bugs.end(),
                                  [&](const Bug& known) { return known.id == sighting.bug; });
    const std::string input = (plan.finds_of(id) / sighting.input).lexically_relative(plan.output);
    files.bugs += row(bug->cost.name, sighting.bug.signal, sighting.bug.headline, name, id.number,
                      seconds_of(sighting.moment), runs_of(sighting.moment), input);
  }
}

std::string verdict_of(const Comparison& comparison) {
  if (!comparison.adjusted_p) return "descriptive";
  if (!comparison.significant()) return "not significant";
  return comparison.test.a12 > 0.5 ? "a is better" : "b is better";
}

void add_measure(Files& files, const Plan& plan, const Measure& measure) {
  std::vector<Spread> spreads(measure.samples.size());
  for (std::size_t i = 0; i < spreads.size(); ++i) {
    if (measure.samples[i].empty()) continue;
    const Spread& s = spreads[i] = spread_of(measure.samples[i]);
    files.summary += row(plan.configurations[i].name, measure.name, measure.samples[i].size(), s.least,
                         s.lower_quartile, s.median, s.upper_quartile, s.most);
  }
  for (const Comparison& comparison : measure.comparisons) {
    const auto& [pair, test, adjusted_p] = comparison;
    files.comparisons +=
        row(measure.name, plan.configurations[pair.a].name, plan.configurations[pair.b].name,
            std::string{adjusted_p ? "yes" : "no"}, spreads[pair.a].median, spreads[pair.b].median, test.u,
            test.a12, test.p, adjusted_p, verdict_of(comparison));
  }
}

}  // namespace

void write_csv_files(const Plan& plan, const Results& results, const Analysis& analysis) {
  Files files;
  for (std::size_t i = 0; i < results.size(); ++i) {
    for (std::size_t k = 0; k < results[i].size(); ++k)
      add_trial(files, plan, analysis, {i, k + 1}, results[i][k]);
  }
  for (const Measure& measure : analysis.metrics) add_measure(files, plan, measure);
  for (const Bug& bug : analysis.bugs) add_measure(files, plan, bug.cost);
  write_file_atomically(plan.output / "trials.csv", as_bytes(files.trials));
  write_file_atomically(plan.output / "coverage.csv", as_bytes(files.coverage));
  write_file_atomically(plan.output / "bugs.csv", as_bytes(files.bugs));
  write_file_atomically(plan.output / "summary.csv", as_bytes(files.summary));
  write_file_atomically(plan.output / "comparisons.csv", as_bytes(files.comparisons));
}

}  // namespace beagle::compare
