// afl-cmin: a small part of a corpus with all of its coverage.

#include <algorithm>

#include "base/files.h"
#include "base/sha1.h"
#include "base/text.h"
#include "engine/corpus/cover.h"
#include "engine/storage/test_files.h"
#include "tools/cli/command.h"
#include "tools/cli/inputs.h"
#include "tools/cli/layout.h"
#include "tools/cli/probe.h"
#include "tools/cli/target_options.h"
#include "tools/cli/terminal.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;
using Value = const OptionValue&;

struct Options {
  ProbeOptions probe{std::chrono::seconds{5}};
  std::vector<fs::path> corpora;
  fs::path output;
  bool merge = false;
  bool crashes_only = false;
  bool keep_any = false;
};

CommandTable table_for(Options& o) {
  const auto ignore_workers = [](Value) {
    show(STDERR_FILENO, "Ignoring -T: one process runs all inputs.\n");
  };
  return {
      .name = "afl-cmin",
      .synopsis = "-i CORPUS [-i CORPUS]... -o FOLDER [OPTION]... -- TARGET [ARGUMENT]...",
      .summary =
          "Copies a small part of a corpus that has all of its coverage. Smaller files are preferred, and "
          "names are "
          "kept. Inputs that crash or time out are left out.",
      .groups = {{"Inputs and results",
                  {{.name = "-i",
                    .value = "CORPUS",
                    .help = "a folder of inputs, or a campaign's output folder",
                    .apply = [&](Value v) { o.corpora.emplace_back(v.text()); },
                    .required = true,
                    .repeatable = true},
                   {.name = "-o",
                    .value = "FOLDER",
                    .help = "a new or empty folder, unless --merge is given",
                    .apply = [&](Value v) { o.output = v.text(); },
                    .required = true},
                   {"--merge", "", "keep what FOLDER holds, and add only what brings it new coverage",
                    [&](Value) { o.merge = true; }},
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
  /// Below its corpus.
  fs::path name;
};

std::vector<Input> smallest_first(std::span<const fs::path> corpora) {
  std::vector<Input> inputs;
  for (const fs::path& corpus : corpora) {
    const fs::path root = input_folder(corpus);
    for (const fs::path& file : runnable(input_files(corpus)))
      inputs.push_back({file, fs::file_size(file), file.lexically_proximate(root)});
  }
  std::ranges::stable_sort(inputs, {}, &Input::size);
  return inputs;
}

/// Those of -o.
std::vector<fs::path> files_to_keep(const Options& o) {
  if (!fs::exists(o.output) || (fs::is_directory(o.output) && fs::is_empty(o.output))) return {};
  if (o.merge && fs::is_directory(o.output)) return runnable(files_below(o.output));
  throw UserError{{.problem = quote(o.output.string()) + " is not an empty folder.",
                   .cause = "What is there would be mixed with the result, and afl-cmin deletes nothing.",
                   .remedy = "Give -o a new folder, or add --merge to add to a corpus."}};
}

/// Under another name if its own is taken: corpora often number their files alike.
void copy_into(const fs::path& folder, const Input& input) {
  fs::path copy = folder / input.name;
  std::error_code blocked;
  fs::create_directories(copy.parent_path(), blocked);
  if (blocked) copy = folder / input.name.filename();
  const Bytes bytes = read_test(input.path);
  if (fs::exists(fs::symlink_status(copy))) copy.replace_filename(sha1(bytes));
  write_test(copy, bytes);
}

int minimise_corpus(std::span<const std::string> arguments) {
  Options o;
  if (!parse_probe_command(table_for(o), arguments, o.probe)) return 0;
  for (const fs::path& corpus : o.corpora) o.probe.take_inputs_from(corpus);
  recall_sandbox(o.output, o.probe.target);
  const std::vector<Input> inputs = smallest_first(o.corpora);
  const std::vector<fs::path> kept = files_to_keep(o);

  Cover cover;
  std::size_t dropped = 0;
  const auto is_wanted = [&](const RunResult& result) {
    return o.crashes_only ? result.outcome == Outcome::kCrash : result.outcome == Outcome::kOk || o.keep_any;
  };
  Probe probe{o.probe};
  probe.run_all(
      kept.size(), [&](std::size_t i) { return read_test(kept[i]); },
      [&](std::size_t, const RunResult& result) {
        if (is_wanted(result)) cover.take_for_granted(result.trace);
      });
  probe.run_all(
      inputs.size(), [&](std::size_t i) { return read_test(inputs[i].path); },
      [&](std::size_t index, const RunResult& result) {
        if (is_wanted(result)) return cover.add(index, result.trace);
        ++dropped;
      });
  const std::vector<std::size_t> chosen = cover.choose();
  if (chosen.empty() && kept.empty()) {
    throw UserError{
        {.problem = "No input in " + quote(o.corpora.front().string()) +
                    (o.corpora.size() > 1 ? " or the others" : "") + " can be kept.",
         .cause = o.crashes_only ? "None crashes the target." : "Each crashes, times out or reaches no edge.",
         .remedy = "Check the target's command; -A keeps inputs whatever their outcome."}};
  }

  fs::create_directories(o.output);
  for (const std::size_t index : chosen) copy_into(o.output, inputs[index]);
  const std::string part = with_commas(chosen.size()) + " of " + count_of(inputs.size(), "input", "inputs");
  const std::string folder = printable(o.output.string());
  std::string text = kept.empty() ? "Kept " + part + " in " + folder + ", with all "
                                  : "Added " + part + " to the " + with_commas(kept.size()) + " in " +
                                        folder + ", with all the new ";
  text +=
      with_commas(cover.pair_count()) + (o.probe.edges_only ? " edges.\n" : " pairs of edge and count.\n");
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
