#include "tools/cli/probe.h"

#include <bit>

#include "base/text.h"
#include "engine/storage/folder_reader.h"
#include "engine/storage/test_files.h"
#include "tools/cli/command.h"
#include "tools/cli/progress.h"
#include "tools/cli/target_options.h"

namespace beagle {

void ProbeOptions::take_inputs_from(const std::filesystem::path& path) {
  if (holds_findings(path)) libraries = {};
  recall_sandbox(path, target);
}

std::vector<Option> probe_variables(ProbeOptions& options) {
  return joined(mutator_variables(options), target_variables(options.target));
}

OptionGroup probe_options(ProbeOptions& options) {
  const std::string usual =
      options.timeout == ProbeOptions::kNoTimeout ? "none" : std::to_string(options.timeout->count());
  const auto set_timeout = [&](const OptionValue& v) {
    options.timeout = v.text() == "none" ? ProbeOptions::kNoTimeout : v.timeout();
  };
  return {"Running the target",
          joined({{"-t", "MS", "the timeout of one run, or 'none' (default: " + usual + ")", set_timeout},
                  {"-e", "", "look only at which edges are hit, not how often",
                   [&](const OptionValue&) { options.edges_only = true; }}},
                 target_options(options.target))};
}

bool parse_probe_command(const CommandTable& table, std::span<const std::string> arguments,
                         ProbeOptions& options) {
  ParsedArguments parsed = parse_arguments(table, arguments);
  if (parsed.reply) {
    show(STDOUT_FILENO, *parsed.reply);
    return false;
  }
  if (parsed.operands.empty()) throw no_target_error(table);
  if (const char* const module = std::getenv("AFL_PYTHON_MODULE"); module != nullptr && *module != '\0')
    show(STDERR_FILENO, "Warning: AFL_PYTHON_MODULE is ignored, so its post-processing is not applied.\n");
  options.target.command = std::move(parsed.operands);
  return true;
}

ExecutorHooks tool_hooks() {
  catch_stop_signals();
  return {.keep_going = [] { return !stop_requested(); },
          .notice = [](const std::string& line) { show(STDERR_FILENO, line + "\n"); }};
}

void throw_if_stopped() {
  if (!stop_requested()) return;
  throw UserError{{.problem = "Interrupted.", .cause = "", .remedy = "Run the same command to start again."}};
}

Probe::Probe(const ProbeOptions& options)
    : edges_only_{options.edges_only}, target_{options.target}, evaluator_{options, tool_hooks()} {}

void Probe::run_batch() {
  for (std::size_t i = 0; i < batch_.size(); ++i) require_leave_for_options(batch_.input(i), target_);
  evaluator_.run(batch_, Detail::kTrace);
  throw_if_stopped();
}

RunResult Probe::simplified(RunResult result) {
  if (!edges_only_) return result;
  edges_.clear();
  result.path_hash = 0;
  for (const Hit hit : result.trace) {
    edges_.push_back(make_hit(edge_of(hit), 1));
    result.path_hash = std::rotl((result.path_hash ^ edges_.back()) * 0x9e3779b1U, 15);
  }
  result.trace = edges_;
  return result;
}

RunResult Probe::run(ByteView input) {
  batch_.clear();
  batch_.add(input);
  run_batch();
  return simplified(batch_.results().front());
}

RunResult Probe::run_fresh(ByteView input) { return simplified(count(input).result); }

RawCounts Probe::count(ByteView input) {
  require_leave_for_options(input, target_);
  std::optional<RawCounts> counts = evaluator_.raw_counts(input);
  throw_if_stopped();
  return std::move(counts).value();
}

void Probe::run_all(std::size_t total, const std::function<Bytes(std::size_t)>& input_at,
                    const std::function<void(std::size_t, const RunResult&)>& take) {
  // Keeps the bar moving on a slow target; a hand-over costs little beside this many runs.
  constexpr std::size_t kMostAtOnce = 128;
  ProgressBar bar;
  for (std::size_t done = 0; done < total;) {
    bar.update(static_cast<double>(done) / static_cast<double>(total),
               "Ran " + with_commas(done) + " of " + count_of(total, "input", "inputs"));
    batch_.clear();
    while (!batch_.full() && batch_.size() < std::min(kMostAtOnce, total - done))
      batch_.add(input_at(done + batch_.size()));
    run_batch();
    for (const RunResult& result : batch_.results()) take(done++, simplified(result));
  }
}

std::vector<std::filesystem::path> runnable(std::vector<std::filesystem::path> files) {
  std::erase_if(files, [](const std::filesystem::path& file) {
    if (std::filesystem::file_size(file) <= wire::kMaxInputSize) return false;
    show(STDERR_FILENO, "Warning: " + quote(file.string()) + " is larger than 1 MiB. Skipping it.\n");
    return true;
  });
  return files;
}

}  // namespace beagle
