#pragma once

#include <string>
#include <vector>

#include "tools/cli/terminal.h"
#include "tools/compare/analysis.h"

// The results in words and tables, which the terminal and the HTML page both show.
namespace beagle::compare {

struct Table {
  std::string title;
  /// How to read it.
  std::string note;
  /// The first row holds the headings. The first column holds names, and the others figures.
  std::vector<std::vector<std::string>> rows;
};

struct Conclusion {
  std::string sentence;
  bool significant = false;
};

struct Summary {
  /// What was run, in one sentence.
  std::string setting;
  std::vector<Table> tables;
  /// One for each declared comparison.
  std::vector<Conclusion> conclusions;
  /// What a reader should know before trusting the figures.
  std::vector<std::string> caveats;
};

[[nodiscard]] Summary make_report(const Plan& plan, const Results& results, const Analysis& analysis);

[[nodiscard]] std::string terminal_text(const Summary& report, const Terminal& terminal);

/// A finite figure to the precision that a reader can use: "1,204", "12.5", "0.031".
[[nodiscard]] std::string figure(double value);

/// What a metric counts, as a plural: "edges", "runs per second".
[[nodiscard]] std::string noun_for(Metric metric);

}  // namespace beagle::compare
