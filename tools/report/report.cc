#include "tools/report/report.h"

#include <algorithm>

#include "base/coprocess.h"
#include "base/elf_file.h"
#include "base/error.h"
#include "base/text.h"
#include "base/text_file.h"
#include "engine/source_coverage/edge_counts.h"
#include "tools/cli/layout.h"
#include "tools/cli/progress.h"
#include "tools/report/guards.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;

void check_sources(CampaignReport& report, const SourceCoverage& coverage, const fs::path& program) {
  std::error_code error;
  const fs::file_time_type built = fs::last_write_time(program, error);
  std::size_t lineless = 0;
  std::size_t missing = 0;
  std::size_t changed = 0;
  for (const auto& [path, file] : coverage.files) {
    if (file.inputs_by_line.empty()) {
      ++lineless;
    } else if (!fs::is_regular_file(path, error)) {
      ++missing;
    } else {
      changed += fs::last_write_time(path, error) > built;
    }
  }
  const auto caveat = [&](std::size_t files, const char* before, const char* after) {
    if (files > 0) report.caveats.push_back(before + count_of(files, "source file", "source files") + after);
  };
  caveat(lineless, "There is no debug information for ",
         ", so only functions are counted there. Build with -g.");
  caveat(missing, "Cannot find ", " where the compiler saw them, so their text is not shown.");
  caveat(changed, "Since the build, ", " changed, so the marks there may be on the wrong lines.");
}

}  // namespace

void measure_coverage(CampaignReport& report, const TargetOptions& target,
                      const std::vector<fs::path>& inputs) {
  const auto give_up = [&](const std::string& reason) {
    report.caveats.push_back("No source coverage. " + reason);
  };
  if (target.command.empty())
    return give_up("The folder does not name its target: give the command after '--'.");
  if (target.emulated) {
    return give_up(
        "Under -Q, edges have no source lines. If you have the source, give a build by afl-cc after '--'.");
  }
  try {
    OpenedCode opened{report.learnt_options};
    ProgressBar bar;
    EdgeCounts counts = EdgeCounts::of(target, inputs, [&](const Batch& batch, double done) {
      bar.update(done, "Running the queue");
      for (std::size_t i = 0; target.fuzz_options && i < batch.results().size(); ++i)
        opened.add(options_of(batch.input(i)), batch.results()[i].trace);
    });
    const fs::path program = find_program(target.command.front()).value_or("");
    const SourceMap map = SourceMap::read(program, counts.layout);
    if (map.functions.empty()) {
      return give_up(quote(target.command.front()) +
                     " does not say which code its counters stand for. Build it with " +
                     "Beagle's afl-cc, do not strip it, and give the command after '--'.");
    }
    counts.add_start_up(target, inputs);
    report.inputs = counts.inputs;
    report.options = opened.options(map);
    SourceCoverage& coverage = report.coverage.emplace(SourceCoverage::of(map, counts.inputs_by_edge));
    check_sources(report, coverage, program);
    study_guards(coverage.guards, map, target, inputs);
    if (map.comparisons.empty() && !coverage.guards.empty())
      report.caveats.emplace_back(
          "The branches have no operands. If an earlier afl-cc built the target, build it again.");
  } catch (const UserError& error) {
    give_up(error.diagnosis().problem + " " + error.diagnosis().remedy);
  }
}

std::string tally_text(const Tally& tally) {
  std::string text = with_commas(tally.reached) + " of " + with_commas(tally.total);
  if (tally.total == 0) return text;
  // Rounded down, so that 100% means all.
  const std::size_t per_mille = 1000 * tally.reached / tally.total;
  return text + format(" (%zu.%zu%%)", per_mille / 10, per_mille % 10);
}

std::string function_name(const std::string& mangled) { return printable(short_name(demangled(mangled))); }

}  // namespace beagle
