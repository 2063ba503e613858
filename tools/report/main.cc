#include <unistd.h>

#include <algorithm>

#include "base/files.h"
#include "base/text.h"
#include "engine/bugs/origins.h"
#include "engine/execution/process/target_file.h"
#include "engine/storage/test_files.h"
#include "tools/cli/checks_text.h"
#include "tools/cli/command.h"
#include "tools/cli/layout.h"
#include "tools/cli/target_options.h"
#include "tools/plot/whole_history.h"
#include "tools/report/guards.h"
#include "tools/report/report.h"
#include "tools/triage/gate.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;
using Value = const OptionValue&;

struct Request {
  fs::path folder;
  fs::path page;
  fs::path lcov;
  TargetOptions typed;
  Gate gate;
};

CommandTable table_for(Request& request) {
  return {
      .name = "afl-report",
      .synopsis = "OUT [OPTION]... [-- TARGET [ARGUMENT]...]",
      .summary =
          "Writes one page about a campaign: its bugs, the source lines that it reached, the branches that "
          "hold "
          "it back, and its course over time. It runs the queue through the campaign's own target, or "
          "TARGET.",
      .groups = {{"Results",
                  {{"-o", "FILE", "the page (default: OUT/report.html)",
                    [&](Value v) { request.page = output_file(v); }},
                   {"--lcov", "FILE", "the coverage in LCOV's format (default: OUT/coverage.info)",
                    [&](Value v) { request.lcov = output_file(v); }}}},
                 {"Running the target", {qemu_option(request.typed)}},
                 {"For CI", request.gate.options()}},
      .example = "afl-report out",
  };
}

/// The queues, and each crash's input: a line that crashes has been reached.
std::vector<fs::path> inputs_for_coverage(const std::vector<fs::path>& campaigns, const CampaignBugs& bugs) {
  std::vector<fs::path> inputs;
  for (const fs::path& campaign : campaigns)
    std::ranges::move(inputs_at(campaign / Shelf::kQueue), std::back_inserter(inputs));
  for (const Bug& bug : bugs.list.bugs) {
    if (bug.fault.signal != 0) inputs.push_back(bugs.input_of(bug));
  }
  return inputs;
}

/// Only the figures about checking builds.
Status checks_of(const std::vector<fs::path>& campaigns) {
  Status total;
  for (const fs::path& campaign : campaigns) {
    const FuzzerStats stats{campaign / kStatsFile};
    total.checked_runs += stats.number("checked_execs");
    for (const auto& [sanitizer, member] : kRunsBySanitizer)
      total.*member += stats.number("checked_" + std::string{name_of(sanitizer)});
  }
  return total;
}

std::string coverage_summary(const SourceCoverage& coverage) {
  constexpr std::size_t kGuardsShown = 3;
  std::string text = "Reached: lines " + tally_text(coverage.line_tally()) + ", functions " +
                     tally_text(coverage.function_tally()) + ".\n";
  if (!coverage.guards.empty()) text += "The branches that guard the most unreached code:\n";
  for (const auto& guard : std::span{coverage.guards}.first(std::min(coverage.guards.size(), kGuardsShown))) {
    text += format("  %s behind %s:%u in %s\n    %s\n", count_of(guard.lines_behind, "line", "lines").c_str(),
                   printable(fs::path{guard.file}.filename().native()).c_str(), guard.line,
                   function_name(guard.function).c_str(), advice_on(guard).c_str());
  }
  return text;
}

int publish(Request& request, const CampaignReport& report, const BugHomes& homes) {
  const bool wants_lcov = !request.lcov.empty();
  if (request.page.empty()) request.page = request.folder / "report.html";
  if (!wants_lcov) request.lcov = request.folder / "coverage.info";
  publish_file(request.page, as_bytes(report_page(report, request.gate)));
  std::string text = request.gate.summary(report.bugs, Terminal::of(STDOUT_FILENO), homes);
  if (report.bugs.bugs.empty() && !report.bugs.incomplete()) text += "No bugs.\n";
  if (!report.checks.empty()) text += report.checks + "\n";
  if (report.instances.size() > 1) {
    text.insert(0, count_of(report.instances.size(), "instance", "instances") + " made " +
                       count_of(static_cast<std::uint64_t>(report.history.runs), "run", "runs") + " in " +
                       duration_text(std::chrono::duration<double>{report.history.seconds}) + ".\n");
  }
  if (report.coverage) {
    publish_file(request.lcov, as_bytes(report.coverage->lcov()));
    text += coverage_summary(*report.coverage);
  }
  for (const std::string& caveat : report.caveats) text += "Note: " + caveat + "\n";
  text += "The page is " + request.gate.shown(request.page);
  show(STDOUT_FILENO,
       text + (report.coverage ? ", and the LCOV file " + request.gate.shown(request.lcov) : "") + ".\n");
  const int status = request.gate.close(report.bugs, homes);
  if (report.coverage || !wants_lcov) return status;
  throw UserError{{.problem = "Cannot write " + quote(request.lcov.native()) + ".",
                   .cause = report.caveats.front(),
                   .remedy = "Do that, or leave out --lcov."}};
}

int report_command(std::span<const std::string> arguments) {
  Request request;
  const CommandTable table = table_for(request);
  const ParsedArguments parsed = parse_around_folder(table, arguments, request.folder);
  if (parsed.reply) {
    show(STDOUT_FILENO, *parsed.reply);
    return 0;
  }
  if (std::error_code error; request.folder.empty() || (campaign_folders(request.folder).empty() &&
                                                        !fs::exists(request.folder / "bugs.json", error))) {
    throw UserError{{.problem = request.folder.empty()
                                    ? "No folder was given."
                                    : "There is no campaign in " + quote(request.folder.native()) + ".",
                     .cause = "afl-report needs the folder that afl-fuzz or afl-triage had as -o.",
                     .remedy = "For example: " + std::string{table.example}}};
  }
  request.folder = fs::absolute(request.folder).lexically_normal();
  const std::vector<fs::path> campaigns = campaign_folders(request.folder);
  const CampaignBugs bugs = CampaignBugs::gather(request.folder, campaigns);

  CampaignReport report{bugs.list};
  std::ranges::transform(campaigns, std::back_inserter(report.instances), History::read);
  report.history = whole_history(report.instances);
  const std::shared_ptr<const Invocation> latest =
      campaigns.empty() ? nullptr : Origins{}.latest(leading_instance(campaigns));
  Invocation& usual = report.bugs.usual;
  if (!usual.known() && latest) usual = *latest;
  report.checks = checks_text(checks_of(campaigns), usual.checking.wanted(), &report.bugs);
  if (std::error_code error; parsed.operands.empty()) {
    fs::current_path(usual.directory, error);  // If it has gone, the program may be found from here.
  } else {
    replace_command(usual.target, parsed.operands);
  }
  TargetOptions target = usual.target;
  if (latest && latest->inherited)
    target.environment.insert(target.environment.begin(), latest->inherited->begin(),
                              latest->inherited->end());
  target.emulated |= request.typed.emulated;
  recall_sandbox(request.folder, target);
  request.gate.change = ChangeReach::load(request.folder, campaigns);
  for (const fs::path& campaign : campaigns) {
    if (const std::shared_ptr<const Invocation> build = Origins{}.latest(campaign))
      report.builds.emplace_back((campaign / "").parent_path().filename(), *build);
    if (std::error_code error; fs::exists(campaign / kLearntOptionsFile, error))
      std::ranges::move(read_option_list(campaign / kLearntOptionsFile).added,
                        std::back_inserter(report.learnt_options));
  }
  measure_coverage(report, target, inputs_for_coverage(campaigns, bugs));
  return publish(request, report, bugs.homes);
}

}  // namespace
}  // namespace beagle

int main(int argc, char** argv) {
  return beagle::run_command("afl-report", argc, argv, beagle::report_command);
}
