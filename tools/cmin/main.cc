// afl-cmin: a small part of a corpus with all of its coverage.

#include <algorithm>

#include "base/files.h"
#include "base/text.h"
#include "tools/cli/command.h"
#include "tools/cli/inputs.h"
#include "tools/cli/layout.h"
#include "tools/cli/probe.h"
#include "tools/cli/target_options.h"
#include "tools/cli/terminal.h"
#include "tools/cmin/cover.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;
using Value = const OptionValue&;

struct Options {
  ProbeOptions probe{std::chrono::seconds{5}};
  fs::path input;
  fs::path output;
  bool crashes_only = false;
  bool keep_any = false;
};

CommandTable table_for(Options& o) {
  const auto ignore_workers = [](Value) {
    show(STDERR_FILENO, "Ignoring -T: one process runs all inputs.\n");
  };
  return {
      .name = "afl-cmin",
      .synopsis = "-i CORPUS -o FOLDER [OPTION]... -- TARGET [ARGUMENT]...",
      .summary =
          "Copies a small part of a corpus that has all of its coverage. Smaller files are preferred, and "
          "names are "
          "kept. Inputs that crash or time out are left out.",
      .groups = {{"Inputs and results",
                  {{.name = "-i",
                    .value = "CORPUS",
                    .help = "a folder of inputs, or a campaign's output folder",
                    .apply = [&](Value v) { o.input = v.text(); },
                    .required = true},
                   {.name = "-o",
                    .value = "FOLDER",
                    .help = "a new or empty folder",
                    .apply = [&](Value v) { o.output = v.text(); },
                    .required = true},
                   {"-C", "", "keep only inputs that crash", [&](Value) { o.crashes_only = true; }},
                   {"-A", "", "also keep inputs that crash or time out", [&](Value) { o.keep_any = true; }},
                   {.name = "-T",
                    .value = "N",
                    .help = "AFL++'s workers",
                    .apply = ignore_workers,
                    .hidden = true}}},
                 probe_options(o.probe)},
      .variables = probe_variables(o.probe),
      .example = "afl-cmin -i out -o corpus -- ./target @@",
  };
}

struct Input {
  fs::path path;
  std::uintmax_t size;
};

std::vector<Input> smallest_first(const fs::path& corpus) {
  std::vector<Input> inputs;
  for (const fs::path& file : runnable(input_files(corpus))) inputs.push_back({file, fs::file_size(file)});
  std::stable_sort(inputs.begin(), inputs.end(),
                   [](const Input& a, const Input& b) { return a.size < b.size; });
  return inputs;
}

int minimise_corpus(std::span<const std::string> arguments) {
  Options o;
  if (!parse_probe_command(table_for(o), arguments, o.probe)) return 0;
  o.probe.take_inputs_from(o.input);
  const std::vector<Input> inputs = smallest_first(o.input);
  if (fs::exists(o.output) && (!fs::is_directory(o.output) || !fs::is_empty(o.output))) {
    throw UserError{{.problem = quote(o.output.string()) + " is not an empty folder.",
                     .cause = "What is there would be mixed with the result, and afl-cmin deletes nothing.",
                     .remedy = "Give -o a new folder."}};
  }

  Cover cover;
  std::size_t dropped = 0;
  const Outcome wanted = o.crashes_only ? Outcome::kCrash : Outcome::kOk;
  const auto take = [&](std::size_t index, const RunResult& result) {
    if (result.outcome == wanted || (o.keep_any && !o.crashes_only)) return cover.add(index, result.trace);
    ++dropped;
  };
  Probe{o.probe}.run_all(
      inputs.size(), [&](std::size_t i) { return read_file(inputs[i].path); }, take);
  const std::vector<std::size_t> chosen = cover.choose();
  if (chosen.empty()) {
    throw UserError{
        {.problem = "No input in " + quote(o.input.string()) + " can be kept.",
         .cause = o.crashes_only ? "None crashes the target." : "Each crashes, times out or reaches no edge.",
         .remedy = "Check the target's command; -A keeps inputs whatever their outcome."}};
  }

  const fs::path root = input_folder(o.input);
  for (const std::size_t index : chosen) {
    const fs::path copy = o.output / inputs[index].path.lexically_proximate(root);
    fs::create_directories(copy.parent_path());
    write_file_atomically(copy, read_file(inputs[index].path));
  }
  std::string text = "Kept " + with_commas(chosen.size()) + " of " +
                     count_of(inputs.size(), "input", "inputs") + " in " + printable(o.output.string()) +
                     ", with all " + with_commas(cover.pair_count()) +
                     (o.probe.edges_only ? " edges.\n" : " pairs of edge and count.\n");
  if (dropped > 0) {
    text += "Left out " + with_commas(dropped) +
            (o.crashes_only ? " that did not crash.\n" : " that crashed or timed out.\n");
  }
  show(STDOUT_FILENO, text);
  return 0;
}

}  // namespace
}  // namespace beagle

int main(int argc, char** argv) {
  return beagle::run_command("afl-cmin", argc, argv, beagle::minimise_corpus);
}
