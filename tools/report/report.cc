#include "tools/report/report.h"

#include <algorithm>
#include <unordered_set>

#include "base/coprocess.h"
#include "base/elf_file.h"
#include "base/error.h"
#include "base/text.h"
#include "base/text_file.h"
#include "engine/evaluation/evaluator.h"
#include "engine/evaluation/queue_reader.h"
#include "tools/cli/layout.h"
#include "tools/cli/progress.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr auto kTimeout = 5s;

struct EdgeCounts {
  std::vector<std::uint32_t> inputs_by_edge;
  MapLayout layout;
  std::size_t inputs = 0;
};

EdgeCounts count_edges(const TargetOptions& target, std::span<const fs::path> inputs,
                       OpenedCode* opened = nullptr) {
  Evaluator evaluator{{.target = target, .timeout = kTimeout}, {}};
  QueueReader reader;
  EdgeCounts counts;
  ProgressBar bar;
  Batch batch;
  std::unordered_set<std::size_t> hashes;
  for (std::size_t next = 0; next < inputs.size(); batch.clear()) {
    bar.update(static_cast<double>(next) / static_cast<double>(inputs.size()), "Running the queue");
    for (constexpr std::size_t kInputsPerStep = 64;
         next < inputs.size() && batch.size() < kInputsPerStep && !batch.full(); ++next) {
      std::error_code error;
      if (fs::file_size(inputs[next], error) > wire::kMaxInputSize) continue;
      const Bytes input = reader.read(inputs[next], wire::kMaxInputSize);
      require_leave_for_options(input, target);
      // Every instance has a copy of what it imported.
      if (hashes.insert(std::hash<std::string_view>{}(as_text(input))).second) batch.add(input);
    }
    evaluator.replay(batch, Detail::kTrace);
    counts.inputs_by_edge.resize(evaluator.edge_count());
    for (const RunResult& result : batch.results()) {
      for (const Hit hit : result.trace) ++counts.inputs_by_edge.at(edge_of(hit));
    }
    for (std::size_t i = 0; opened != nullptr && i < batch.results().size(); ++i)
      opened->add(options_of(batch.input(i)), batch.results()[i].trace);
    counts.inputs += batch.size();
  }
  counts.layout = evaluator.map_layout();
  return counts;
}

/// What runs before the fork point, such as constructors and a harness's set-up, counts only in a process
/// that is started for its input.
void add_start_up(EdgeCounts& counts, TargetOptions target, std::span<const fs::path> inputs) {
  target.mode = ExecMode::kSpawn;
  const EdgeCounts whole = count_edges(target, inputs.first(std::min<std::size_t>(inputs.size(), 1)));
  for (std::size_t edge = 0; edge < std::min(whole.inputs_by_edge.size(), counts.inputs_by_edge.size());
       ++edge) {
    if (counts.inputs_by_edge[edge] == 0) counts.inputs_by_edge[edge] = whole.inputs_by_edge[edge];
  }
}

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
    EdgeCounts counts = count_edges(target, inputs, target.fuzz_options ? &opened : nullptr);
    const fs::path program = find_program(target.command.front()).value_or("");
    const SourceMap map = SourceMap::read(program, counts.layout);
    if (map.functions.empty()) {
      return give_up(quote(target.command.front()) +
                     " does not say which code its counters stand for. Build it with " +
                     "Beagle's afl-cc, do not strip it, and give the command after '--'.");
    }
    add_start_up(counts, target, inputs);
    report.inputs = counts.inputs;
    report.options = opened.options(map);
    check_sources(report, report.coverage.emplace(SourceCoverage::of(map, counts.inputs_by_edge)), program);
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
