#include <unistd.h>

#include <algorithm>

#include "base/coprocess.h"
#include "base/text.h"
#include "engine/execution/target_file.h"
#include "engine/storage/output_folder.h"
#include "engine/triage/suspects.h"
#include "tools/cli/command.h"
#include "tools/cli/progress.h"
#include "tools/cli/target_options.h"
#include "tools/triage/gate.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Value = const OptionValue&;

constexpr auto kTimePerBug = 20s;
constexpr int kInterrupted = 130;

struct Request {
  fs::path input;
  fs::path output;
  TriageOptions triage;
  /// What the options and variables say of the target.
  TargetOptions typed;
  Gate gate;
};

std::string program_path(const std::string& name) {
  if (const std::optional<fs::path> path = find_program(name)) return path->lexically_normal();
  throw UserError{{.problem = "Cannot run the program " + quote(name) + ".",
                   .cause = "There is no executable file of that name.",
                   .remedy = "Check that it has been built, and give its path."}};
}

std::vector<Option> running_options(Request& request) {
  TriageOptions& triage = request.triage;
  std::vector<Option> options{
      {"--sanitized", "PROGRAM", "a build with a sanitizer, tried first with the same arguments",
       [&](Value v) { triage.sanitised_program = program_path(v.text()); }},
      {"--detect-leaks", "", "report memory leaks too, also in a campaign's queue; needs ASan",
       [&](Value) { triage.detect_leaks = true; }},
      {"-t", "MS", "a run that takes longer is a hang (default: 1000)",
       [&](Value v) { triage.hang_limit = v.timeout(); }}};
  // Every replay is a new process.
  std::ranges::copy_if(target_options(request.typed), std::back_inserter(options),
                       [](const Option& option) { return option.name != "--exec"; });
  return options;
}

CommandTable table_for(Request& request) {
  return {
      .name = "afl-triage",
      .synopsis = "FOLDER [OPTION]... [-- TARGET [ARGUMENT]...]",
      .summary =
          "Groups crashes into bugs, each with a small input and a report. FOLDER holds crashing inputs, or "
          "is "
          "the output of afl-fuzz, AFL or AFL++, which also names the TARGET. Any build of the target will "
          "do. "
          "Run it again after a fix to see which bugs are gone.",
      .groups =
          {{"Inputs and results",
            {{"-i", "FOLDER", "the same as the FOLDER above", [&](Value v) { request.input = v.text(); }},
             {"-o", "OUT", "where bugs.json and bugs/ go (default: a campaign's own folder, else ./triage)",
              [&](Value v) { request.output = v.text(); }}}},
           {"Running the target", running_options(request)},
           {"For CI", request.gate.options()}},
      .variables = target_variables(request.typed),
      .example = "afl-triage out/crashes -o triage -- ./target @@",
  };
}

std::vector<Suspect> gather(const Request& request, const std::vector<fs::path>& campaigns) {
  std::vector<Suspect> suspects;
  const auto add_files = [&](const fs::path& folder) {
    for (const fs::path& path : inputs_at(folder)) suspects.push_back({path});
  };
  if (campaigns.empty()) add_files(request.input);
  for (const fs::path& campaign : campaigns) {
    std::ranges::move(saved_findings(campaign), std::back_inserter(suspects));
    if (request.triage.detect_leaks) add_files(campaign / "queue");
  }
  // The results may lie among the inputs.
  const fs::path results = request.output / "bugs";
  std::erase_if(suspects,
                [&](const Suspect& suspect) { return suspect.path.native().starts_with(results.native()); });
  return suspects;
}

void choose_target(Request& request, const CommandTable& table, const std::vector<std::string>& command,
                   const fs::path& campaign) {
  TargetOptions& target = request.triage.target;
  BugList earlier = BugList::load_if_sound(request.output);
  if (earlier.target.command.empty()) earlier = BugList::load_if_sound(campaign);
  // A campaign's limits still hold for a new build: without them, its bugs would only seem to be gone.
  target = command.empty() ? enter_recorded_target(earlier, campaign) : earlier.target;
  if (!command.empty()) replace_command(target, command);
  if (target.command.empty()) throw no_target_error(table);
  program_path(target.command.front());
  const TargetOptions& typed = request.typed;
  if (typed.input_file) target.input_file = request.gate.root / *typed.input_file;
  target.emulated |= typed.emulated;
  if (typed.memory_limit) target.memory_limit = typed.memory_limit;
  if (typed.resident_limit != TargetOptions{}.resident_limit) target.resident_limit = typed.resident_limit;
  if (typed.crash_exit_code) target.crash_exit_code = typed.crash_exit_code;
  if (!typed.environment.empty()) target.environment = typed.environment;
}

void work_through(Triager& triager) {
  ProgressBar bar;
  const auto total = static_cast<double>(triager.left_to_group());
  while (triager.left_to_group() > 0 && !stop_requested()) {
    bar.update(1 - std::min(static_cast<double>(triager.left_to_group()) / total, 1.0),
               count_of(triager.left_to_group(), "input", "inputs") + " left to replay");
    triager.group_next();
  }
  const auto bugs = static_cast<double>(triager.left_to_refine());
  while (triager.left_to_refine() > 0 && !stop_requested()) {
    bar.update(1 - static_cast<double>(triager.left_to_refine()) / bugs,
               count_of(triager.left_to_refine(), "bug", "bugs") + " left to minimise");
    triager.refine_next(kTimePerBug);
  }
  triager.save();
}

int triage_command(std::span<const std::string> arguments) {
  Request request;
  const CommandTable table = table_for(request);
  const ParsedArguments parsed = parse_around_folder(table, arguments, request.input);
  if (parsed.reply) {
    show(STDOUT_FILENO, *parsed.reply);
    return 0;
  }
  if (std::error_code error; !fs::exists(request.input, error)) {
    throw UserError{{.problem = request.input.empty() ? "No folder was given."
                                                      : "Cannot find " + quote(request.input.native()) + ".",
                     .cause = "afl-triage needs a folder of crashes, or a campaign's output folder.",
                     .remedy = "For example: " + std::string{table.example}}};
  }
  request.input = fs::absolute(request.input).lexically_normal();
  const std::vector<fs::path> campaigns = campaign_folders(request.input);
  if (request.output.empty()) request.output = campaigns.empty() ? "triage" : request.input;
  request.output = fs::absolute(request.output).lexically_normal();
  const std::vector<Suspect> suspects = gather(request, campaigns);
  choose_target(request, table, parsed.operands,
                campaigns.empty() ? request.input.parent_path() : leading_instance(campaigns));

  catch_stop_signals();
  request.triage.keep_going = [] { return !stop_requested(); };
  const OutputFolder lock{request.output};
  Triager triager{request.output, request.triage};
  for (const Suspect& suspect : suspects) triager.add(suspect);
  work_through(triager);
  const bool of_instances = !campaigns.empty() && campaigns.back() != request.input;
  if (of_instances && request.output == request.input && !stop_requested())
    note_replayed(request.output, suspects);

  const BugList& list = triager.list();
  std::string text = "Replayed " + count_of(suspects.size(), "input", "inputs") + "; " +
                     with_commas(triager.harmless()) + " ended normally.\n";
  if (stop_requested()) text = "Stopped on request.\n";
  text += request.gate.summary(list, Terminal::of(STDOUT_FILENO));
  if (list.bugs.empty() && triager.harmless() > 0) {
    text +=
        "No bugs. If these inputs should crash, check the target's arguments, with @@ if it reads a file.\n";
  }
  show(STDOUT_FILENO, text);
  const int status = request.gate.close(list);
  return stop_requested() ? kInterrupted : status;
}

}  // namespace
}  // namespace beagle

int main(int argc, char** argv) {
  return beagle::run_command("afl-triage", argc, argv, beagle::triage_command);
}
