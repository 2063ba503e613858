#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "tools/cli/command.h"
#include "tools/compare/csv.h"
#include "tools/compare/html.h"
#include "tools/compare/job_array.h"
#include "tools/compare/options.h"
#include "tools/compare/runner.h"
#include "tools/compare/slurm_runner.h"

namespace beagle::compare {
namespace {

/// Not 0, so that a script does not go on to read reports that were never written.
constexpr int kInterrupted = 130;

void publish(const Plan& plan, const Results& results) {
  const Analysis analysis = analyse(plan, results);
  const Summary report = make_report(plan, results, analysis);
  const std::filesystem::path page = plan.output / "report.html";
  write_csv_files(plan, results, analysis);
  write_file_atomically(page, as_bytes(html_page(plan, results, analysis, report)));
  show(STDOUT_FILENO, terminal_text(report, Terminal::of(STDOUT_FILENO)) + "The charts are in " +
                          printable(page.string()) + ", with CSV files beside it.\n");
}

int compare_command(std::span<const std::string> arguments) {
  if (arguments.size() == 2 && arguments.front() == kTaskOption) {
    catch_stop_signals();
    return run_task(JobArray::load(arguments.back())) ? 0 : kInterrupted;
  }
  const CompareOptions options = parse_compare_options(arguments);
  if (options.reply) {
    show(STDOUT_FILENO, *options.reply);
    return 0;
  }
  catch_stop_signals();
  const ResultStore store{options.plan};
  if (!options.plan.on_slurm) refuse_while_slurm_has_trials(options.plan);
  const std::optional<Results> results = options.plan.on_slurm
                                             ? run_trials_on_slurm(options.plan, store, arguments)
                                             : run_trials(options.plan, store);
  if (!results) return kInterrupted;
  publish(options.plan, *results);
  return 0;
}

}  // namespace
}  // namespace beagle::compare

int main(int argc, char** argv) {
  return beagle::run_command("afl-compare", argc, argv, beagle::compare::compare_command);
}
