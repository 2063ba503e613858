// afl-showmap: the coverage of one input, or of each in a folder.

#include <algorithm>
#include <bit>
#include <fstream>

#include "base/text.h"
#include "engine/execution/process/launch.h"
#include "engine/execution/process/target_file.h"
#include "tools/cli/command.h"
#include "tools/cli/inputs.h"
#include "tools/cli/probe.h"
#include "tools/cli/progress.h"
#include "tools/cli/target_options.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;
using Value = const OptionValue&;

struct Options {
  ProbeOptions probe{ProbeOptions::kNoTimeout};
  fs::path output;
  std::optional<fs::path> input;
  std::optional<fs::path> folder;
  std::optional<fs::path> list;
  bool quiet = false;
  bool binary = false;
  bool raw = false;
  bool together = false;
  bool cmin = false;
  bool cmin_crashes = false;
  bool cmin_any = false;
};

CommandTable table_for(Options& o) {
  const auto ignore_cores = [](Value) { show(STDERR_FILENO, "Ignoring -c: targets never dump core.\n"); };
  const auto set_input = [&](Value v) { o.input = v.text(); };
  return {
      .name = "afl-showmap",
      .synopsis = "-o OUTPUT [OPTION]... -- TARGET [ARGUMENT]...",
      .summary =
          "Writes the edges that an input reaches. Each line is EDGE:CLASS, where classes 1 to 8 stand for "
          "1, 2, 3, "
          "4-7, 8-15, 16-31, 32-127 and more hits. For one input, the exit status is 1 after a timeout and 2 "
          "after "
          "a crash.",
      .groups =
          {{"Inputs (by default, standard input)",
            {{"-A", "FILE", "one input", set_input},
             {.name = "-H", .value = "FILE", .help = "AFL++'s -A", .apply = set_input, .hidden = true},
             {"-i", "FOLDER", "each file of a folder or of a campaign's queue",
              [&](Value v) { o.folder = v.text(); }},
             {"-I", "LIST", "each file that LIST names, one a line", [&](Value v) { o.list = v.text(); }}}},
           {"Output",
            {{.name = "-o",
              .value = "OUTPUT",
              .help = "a file, or '-' for standard output; a folder for many inputs without -C",
              .apply = [&](Value v) { o.output = v.text(); },
              .required = true},
             {"-C", "", "one map of all edges that any input reaches", [&](Value) { o.together = true; }},
             {"-r", "", "hit counts in place of classes", [&](Value) { o.raw = true; }},
             {.name = "-s", .help = "AFL++'s -r", .apply = [&](Value) { o.raw = true; }, .hidden = true},
             {"-b", "", "a binary map: a byte for each edge, with a bit for its class",
              [&](Value) { o.binary = true; }},
             {"-Z", "", "the format that AFL's afl-cmin script reads",
              [&](Value) { o.cmin = o.quiet = true; }},
             {"-q", "", "show neither messages nor the target's output", [&](Value) { o.quiet = true; }},
             {.name = "-c", .help = "AFL's core dumps", .apply = ignore_cores, .hidden = true}}},
           probe_options(o.probe)},
      .variables = joined({{"AFL_CMIN_CRASHES_ONLY", "", "with -Z, keep the maps of crashes only",
                            [&](Value) { o.cmin_crashes = true; }},
                           {"AFL_CMIN_ALLOW_ANY", "", "with -Z, keep those of crashes too",
                            [&](Value) { o.cmin_any = true; }}},
                          probe_variables(o.probe)),
      .example = "afl-showmap -C -i out -o edges.txt -- ./target @@",
  };
}

bool is_crash(const RunResult& result) {
  return result.outcome != Outcome::kOk && result.outcome != Outcome::kTimeout;
}

/// `counts` is empty unless raw counts are wanted.
std::string map_text(const Options& o, const RunResult& result, ByteView counts, std::uint32_t edge_count) {
  if (o.cmin && (result.outcome == Outcome::kTimeout || (!o.cmin_any && is_crash(result) != o.cmin_crashes)))
    return "";
  std::string text(o.binary ? edge_count : 0, '\0');
  for (const Hit hit : result.trace) {
    const std::uint32_t edge = edge_of(hit);
    const std::uint8_t bucket = o.probe.edges_only ? 1 : bucket_of(hit);
    const bool counted = edge < counts.size() && !o.probe.edges_only;
    const unsigned value = counted ? counts[edge] : static_cast<unsigned>(std::bit_width(bucket));
    if (o.binary) {
      text.at(edge) = static_cast<char>(counted ? counts[edge] : bucket);
    } else {
      text += o.cmin ? format("%u%u\n", value, edge) : format("%06u:%u\n", edge, value);
    }
  }
  return text;
}

void say(const Options& o, const std::string& line) {
  if (!o.quiet) show(o.output == "-" ? STDERR_FILENO : STDOUT_FILENO, line + "\n");
}

/// Takes standard input only as far as the target would have, since a script may be reading it too.
Bytes standard_input(const std::vector<std::string>& command) {
  if (const off_t offset = ::lseek(STDIN_FILENO, 0, SEEK_CUR); offset >= 0 && ::isatty(STDIN_FILENO) == 0) {
    Bytes input = read_input(STDIN_FILENO, "standard input");
    check(::lseek(STDIN_FILENO, offset, SEEK_SET), "read standard input");
    return input;
  }
  const auto names_file = [](const std::string& word) {
    std::error_code ignored;
    return fs::is_regular_file(word, ignored);
  };
  const bool has_own_input =
      !has_placeholder(command) && std::any_of(command.begin() + 1, command.end(), names_file);
  return has_own_input || ::isatty(STDIN_FILENO) != 0 ? Bytes{} : read_input(STDIN_FILENO, "standard input");
}

Bytes only_input(const Options& o) {
  if (o.input) return read_input(*o.input);
  // Under an executor a harness takes its input from memory, and would pass over the file that it is given.
  const std::vector<std::string>& command = o.probe.target.command;
  std::error_code ignored;
  const bool names_file = command.size() == 2 && fs::is_regular_file(command[1], ignored);
  return names_file && inspect_target(o.probe.target).persistent ? read_input(command[1])
                                                                 : standard_input(command);
}

int show_one(Options o) {
  const Bytes input = only_input(o);
  o.probe.target.show_output = o.probe.target.show_output || (!o.quiet && o.output != "-");
  if (!o.probe.target.mode) o.probe.target.mode = ExecMode::kFork;
  Probe probe{o.probe};
  const RawCounts run = probe.count(input);
  write_output(o.output, as_bytes(map_text(o, run.result, o.raw ? run.counts : Bytes{}, probe.edge_count())));
  const bool timed_out = run.result.outcome == Outcome::kTimeout;
  const char* ending = timed_out ? ", and timed out." : is_crash(run.result) ? ", and crashed." : ".";
  say(o, "The target reached " + with_commas(run.result.trace.size()) + " of " +
             count_of(probe.edge_count(), "edge", "edges") + ending);
  return timed_out ? 1 : is_crash(run.result) ? 2 : 0;
}

std::vector<fs::path> listed_files(const fs::path& list) {
  std::ifstream lines{list};
  if (!lines) throw system_failure("open " + quote(list.string()));
  std::vector<fs::path> files;
  for (std::string line; std::getline(lines, line);) {
    if (line.ends_with('\r')) line.pop_back();
    if (!line.empty()) files.emplace_back(line);
  }
  return files;
}

/// Where each input's map goes. Refuses to overwrite an input, or one map with another.
std::vector<fs::path> map_files(const Options& o, const std::vector<fs::path>& inputs) {
  std::vector<fs::path> maps;
  for (const fs::path& input : inputs) {
    maps.push_back(o.output /
                   (o.folder ? input.lexically_proximate(input_folder(*o.folder)) : input.filename()));
    if (std::error_code ignored; fs::equivalent(maps.back(), input, ignored)) maps.push_back(maps.back());
  }
  std::vector<fs::path> sorted = maps;
  std::sort(sorted.begin(), sorted.end());
  if (const auto twice = std::adjacent_find(sorted.begin(), sorted.end()); twice != sorted.end()) {
    throw UserError{{.problem = "Cannot write a map to " + quote(twice->string()) + ".",
                     .cause = "That file is an input, or two inputs have its name.",
                     .remedy = "Give -o a folder of its own and the inputs different names, or use -C."}};
  }
  return maps;
}

int show_many(const Options& o) {
  const std::vector<fs::path> files = runnable(o.folder ? input_files(*o.folder) : listed_files(*o.list));
  const std::vector<fs::path> maps = o.together ? std::vector<fs::path>{} : map_files(o, files);
  Probe probe{o.probe};
  SeenCoverage all;
  const auto take = [&](std::size_t index, const RunResult& result, ByteView counts = {}) {
    all.add(result.trace);
    if (o.together) return;
    fs::create_directories(maps[index].parent_path());
    write_output(maps[index], as_bytes(map_text(o, result, counts, probe.edge_count())));
  };
  if (o.raw && !o.together) {
    ProgressBar bar;
    for (std::size_t i = 0; i < files.size(); ++i) {
      bar.update(static_cast<double>(i) / static_cast<double>(files.size()),
                 "Ran " + count_of(i, "input", "inputs"));
      const RawCounts run = probe.count(read_input(files[i]));
      take(i, run.result, run.counts);
    }
  } else {
    probe.run_all(
        files.size(), [&](std::size_t i) { return read_input(files[i]); }, take);
  }
  if (o.together) {
    std::vector<Hit> edges;
    for (std::uint32_t edge = 0; edge < probe.edge_count(); ++edge) {
      if (all.buckets(edge) != 0) edges.push_back(make_hit(edge, 1));
    }
    write_output(o.output, as_bytes(map_text(o, {.trace = edges}, {}, probe.edge_count())));
  }
  say(o, count_of(files.size(), "input", "inputs") + " reached " + with_commas(all.edges_seen()) + " of " +
             count_of(probe.edge_count(), "edge", "edges") + ".");
  return 0;
}

int showmap(std::span<const std::string> arguments) {
  Options o;
  if (!parse_probe_command(table_for(o), arguments, o.probe)) return 0;
  o.probe.take_inputs_from(o.input.value_or(o.folder.value_or("")));
  const int sources = (o.input ? 1 : 0) + (o.folder ? 1 : 0) + (o.list ? 1 : 0);
  const bool many = o.folder || o.list;
  if (sources > 1 || (many && !o.together && o.output == "-")) {
    throw UserError{{.problem = "The inputs do not fit together, or do not fit -o.",
                     .cause = "-A, -i and -I exclude each other, and only one map can go to standard output.",
                     .remedy = "Keep one of them; with many inputs give -o a folder, or add -C."}};
  }
  return many ? show_many(o) : show_one(o);
}

}  // namespace
}  // namespace beagle

int main(int argc, char** argv) { return beagle::run_command("afl-showmap", argc, argv, beagle::showmap); }
