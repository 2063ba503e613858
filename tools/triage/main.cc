#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/coprocess.h"
#include "base/cores.h"
#include "base/text.h"
#include "engine/bugs/triager.h"
#include "engine/execution/process/target_file.h"
#include "engine/storage/output_folder.h"
#include "engine/storage/test_files.h"
#include "tools/cli/command.h"
#include "tools/cli/layout.h"
#include "tools/cli/progress.h"
#include "tools/cli/target_options.h"
#include "tools/cli/terminal.h"
#include "tools/triage/gate.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Work = Triager::Work;
using Value = const OptionValue&;

constexpr auto kTimePerBug = 20s;
constexpr int kInterrupted = 130;

struct Request {
  fs::path input;
  fs::path output;
  std::optional<std::string> sanitised_program;
  std::optional<std::chrono::milliseconds> hang_limit;
  bool detect_leaks = false;
  /// What the options and variables say of the target.
  TargetOptions typed;
  Gate gate;
};

std::string program_path(const std::string& name) { return require_program(name).lexically_normal(); }

std::vector<Option> running_options(Request& request) {
  std::vector<Option> options{
      {"--sanitized", "PROGRAM", "a build with a sanitizer, tried first with the same arguments",
       [&](Value v) { request.sanitised_program = program_path(v.text()); }},
      {"--detect-leaks", "",
       "report memory leaks too, also in a campaign's queue; needs ASan or checking builds",
       [&](Value) { request.detect_leaks = true; }},
      {"-t", "MS", "a run that takes longer is a hang (default: the campaign's limit, or 1000)",
       [&](Value v) { request.hang_limit = v.timeout(); }}};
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

std::vector<Suspect> gather(const Request& request, const std::vector<fs::path>& campaigns,
                            Origins& origins) {
  std::vector<Suspect> suspects;
  const auto add_files = [&](const fs::path& folder) {
    std::ranges::transform(inputs_at(folder), std::back_inserter(suspects), suspect_at);
  };
  if (campaigns.empty()) add_files(request.input);
  if (!campaigns.empty() && campaigns.front() != request.input) suspects = saved_findings(request.input);
  for (const fs::path& campaign : campaigns) {
    std::ranges::move(saved_findings(campaign), std::back_inserter(suspects));
    const std::shared_ptr<const Invocation> latest = origins.latest(campaign);
    const bool for_leaks = latest && (latest->detect_leaks || latest->checking.named.has(Sanitizer::kLeak) ||
                                      sanitizers_of(latest->program()).has(Sanitizer::kLeak));
    if (request.detect_leaks || for_leaks) add_files(campaign / Shelf::kQueue);
  }
  // The results may lie among the inputs.
  const fs::path results = request.output / "bugs";
  std::erase_if(suspects,
                [&](const Suspect& suspect) { return suspect.path.native().starts_with(results.native()); });
  return suspects;
}

/// Applies the options and variables that were given to any run.
void adjust(Invocation& invocation, const Request& request) {
  TargetOptions& target = invocation.target;
  const TargetOptions& typed = request.typed;
  if (typed.input_file) target.input_file = request.gate.root / *typed.input_file;
  target.emulated |= typed.emulated;
  target.sandbox |= typed.sandbox;
  target.fuzz_options |= typed.fuzz_options;
  if (typed.network) target.network = typed.network;
  if (typed.memory_limit) target.memory_limit = typed.memory_limit;
  if (typed.resident_limit != TargetOptions{}.resident_limit) target.resident_limit = typed.resident_limit;
  if (typed.crash_exit_code) target.crash_exit_code = typed.crash_exit_code;
  for (const std::string& variable : typed.environment) {
    const std::string name = variable.substr(0, variable.find('=') + 1);
    std::erase_if(target.environment, [&](const std::string& other) { return other.starts_with(name); });
    target.environment.push_back(variable);
  }
  invocation.hang_limit = request.hang_limit.value_or(invocation.hang_limit);
  invocation.detect_leaks |= request.detect_leaks;
}

/// `recorded` is how the folder's program was last run.
CheckerOptions checker_options(const Request& request, Invocation recorded,
                               const std::vector<std::string>& command) {
  CheckerOptions options{
      .sanitised_program = request.sanitised_program,
      .adjust = [&request](Invocation& invocation) { adjust(invocation, request); },
      .keep_going = [] { return !stop_requested(); },
      .notice = [](const std::string& line) { show(STDERR_FILENO, line + "\n"); },
      .workshop = Workshop{.folder = request.output / kBuildsFolder, .jobs = allowed_cores().size()}};
  if (request.detect_leaks && !recorded.checking.wanted().empty())
    recorded.checking.named.add(Sanitizer::kLeak);
  options.usual = recorded;
  if (command.empty()) return options;
  const fs::path program = program_path(command.front());
  // A campaign's limits still hold for a new build: without them, its bugs would only seem to be gone.
  replace_command(recorded.target, command);
  options.usual = Invocation::here(recorded.target);
  options.usual.hang_limit = recorded.hang_limit;
  options.usual.checking = recorded.checking;
  options.usual.detect_leaks = sanitizers_of(program).has(Sanitizer::kLeak);
  options.role = CheckerOptions::Role::kReplacement;
  return options;
}

/// For a bug that is only a report, which has "cd FOLDER && [env NAME=VALUE...] PROGRAM ARGUMENT... [<
/// INPUT]".
void recover_invocation(Bug& bug) {
  std::vector<std::string> words = split_shell_line(bug.command).value_or(std::vector<std::string>{});
  const bool plain = words.size() > 3 && words[0] == "cd" && std::ranges::count(words, "&&") == 1 &&
                     !words[3].starts_with("qemu-") && bug.command.find("$'") == std::string::npos;
  if (bug.invocation.known() || !plain) return;
  bug.invocation.directory = words[1];
  TargetOptions& target = bug.invocation.target;
  auto word = words.begin() + 3 + (words[3] == "env" ? 1 : 0);
  for (; words[3] == "env" && word != words.end() && word->find('=') != std::string::npos; ++word)
    target.environment.push_back(*word);
  for (; word != words.end() && *word != "<"; ++word) {
    const bool is_input = word->ends_with("bugs/" + bug.id + "/input");
    target.command.push_back(is_input ? word->substr(0, word->find('=') + 1) + "@@" : *word);
  }
}

/// The list in the output folder. That of a whole campaign takes in its instances' bugs, some of which have
/// no input but their own.
BugList earlier_list(const Request& request, const std::vector<fs::path>& campaigns) {
  BugList list = BugList::load_and_mend(request.output);
  std::ranges::for_each(list.bugs, recover_invocation);
  if (campaigns.empty()) return list;
  CampaignBugs all = CampaignBugs::gather(request.input, campaigns);
  BugIndex index;
  for (std::size_t place = 0; place < list.bugs.size(); ++place) index.add(list.bugs[place], place);
  for (Bug& bug : all.list.bugs) {
    if (bug.gone || index.find(bug.id) || index.find(list.bugs, bug.fault)) continue;
    if (std::error_code error; !fs::exists(all.input_of(bug), error)) continue;
    for (const std::string& name : std::exchange(bug.found_in, {}))
      bug.found_in.insert(list.name_of(request.input / name));
    recover_invocation(bug);
    list.save(list.bugs.emplace_back(std::move(bug)));
  }
  if (request.output == request.input) list.notes = all.list.notes;
  return list;
}

void work_through(Triager& triager) {
  ProgressBar bar;
  const auto work_on = [&](const char* one, const char* several, const auto& left, const auto& step) {
    for (const auto total = static_cast<double>(left()); left() > 0 && !stop_requested(); step())
      bar.update(1 - std::min(static_cast<double>(left()) / total, 1.0), count_of(left(), one, several));
  };
  for (const Work work :
       {Work::kRecheck, Work::kGroup, Work::kGlance, Work::kWait, Work::kWaitAgain, Work::kLeakCheck}) {
    work_on(
        "input left to replay", "inputs left to replay", [&] { return triager.left(work); },
        [&] { triager.step(work); });
  }
  triager.settle_leaks();
  work_on(
      "bug left to minimise", "bugs left to minimise", [&] { return triager.left_to_refine(); },
      [&] { triager.refine_next(kTimePerBug); });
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
  recall_sandbox(request.input, request.typed);
  Origins origins;
  const std::vector<Suspect> suspects = gather(request, campaigns, origins);
  BugList earlier = BugList::load_and_mend(request.output);
  Invocation recorded = earlier.usual;
  if (!recorded.known()) {
    const fs::path campaign =
        campaigns.empty() ? (request.input / "").parent_path().parent_path() : leading_instance(campaigns);
    if (const std::shared_ptr<const Invocation> latest = origins.latest(campaign)) recorded = *latest;
  }
  if (!recorded.known() && !earlier.bugs.empty()) {
    recover_invocation(earlier.bugs.front());
    recorded = earlier.bugs.front().invocation;
  }
  const CheckerOptions options = checker_options(request, std::move(recorded), parsed.operands);
  if (!options.usual.known()) throw no_target_error(table);
  for (const std::string& line : sanitizer_notices(options.usual.target, options.usual.program()))
    show(STDERR_FILENO, line + "\n");

  catch_stop_signals();
  const OutputFolder lock{request.output};
  Triager triager{earlier_list(request, campaigns), options, [](const Bug&) {}};
  for (const Suspect& suspect : suspects) triager.add(suspect);
  work_through(triager);

  const BugList& list = triager.list();
  std::string text = "Replayed " + count_of(suspects.size(), "input", "inputs") + "; " +
                     with_commas(triager.harmless()) + " ended normally.\n";
  if (stop_requested()) text = "Stopped on request.\n";
  text += request.gate.summary(list, Terminal::of(STDOUT_FILENO));
  if (list.bugs.empty() && !list.incomplete() && triager.harmless() > 0) {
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
