// afl-whatsup: the state of the campaigns in a folder, from their fuzzer_stats.

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <functional>

#include "base/text.h"
#include "engine/bugs/suspects.h"
#include "tools/cli/command.h"
#include "tools/cli/layout.h"
#include "tools/cli/options.h"
#include "tools/cli/terminal.h"
#include "tools/triage/gate.h"
#include "tools/whatsup/instance.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;
using Value = const OptionValue&;

struct Options {
  bool summary_only = false;
  bool count_dead = false;
  bool minimal = false;
  Terminal terminal = Terminal::of(STDOUT_FILENO);
};

CommandTable table_for(Options& o) {
  return {
      .name = "afl-whatsup",
      .synopsis = "[OPTION]... OUT",
      .summary = "Shows how the campaigns in a folder are doing. They may be Beagle's, AFL's or AFL++'s.",
      .groups = {{"Output",
                  {{"-s", "", "only the summary", [&](Value) { o.summary_only = true; }},
                   {"-d", "", "count campaigns that are no longer running, too",
                    [&](Value) { o.count_dead = true; }},
                   {"-m", "", "one line for each campaign", [&](Value) { o.minimal = true; }},
                   {"-n", "", "no colours", [&](Value) { o.terminal.colour = false; }}}}},
      .example = "afl-whatsup -s out",
  };
}

std::string time_text(std::uint64_t seconds) {
  constexpr std::uint64_t kLongest = std::uint64_t{1} << 40;
  return duration_text(std::chrono::seconds{std::min(seconds, kLongest)});
}

std::string details(const Options& o, const Instance& i, fs::file_time_type now) {
  const std::string host = i.out_of_sight() ? i.host() : "";
  const std::string state = i.alive(now) ? with_commas(i.number("execs_per_sec")) + " runs/s" : "not running";
  std::string heading =
      o.terminal.paint(Ink::kBold, printable(i.folder().native())) + " (" + i.text("afl_banner") + ")" +
      (host.empty() ? "" : " on " + host) + ": " + state + ", " +
      o.terminal.paint(i.crashes() > 0 ? Ink::kBad : Ink::kPlain, count_of(i.crashes(), "crash", "crashes")) +
      "\n";
  if (o.minimal) return heading;
  const std::uint64_t found = i.number("last_find", "last_path");
  return heading + "  " + count_of(i.number("execs_done"), "run", "runs") + " in " + time_text(i.seconds()) +
         ", " + count_of(i.number("cycles_done"), "cycle", "cycles") + ", last find " +
         (found == 0 ? "none yet" : time_text(i.seconds_since(found, now)) + " ago") + "\n  " +
         with_commas(i.number("corpus_count", "paths_total")) + " in queue, " +
         with_commas(i.number("pending_total")) + " pending, coverage " + i.text("bitmap_cvg") +
         ", stability " + i.text("stability") + "\n";
}

/// Under AFL's labels and in plain digits, since scripts read it.
std::string summary(const Options& o, const std::vector<Instance>& instances, fs::file_time_type now,
                    const BugList& bugs) {
  const auto total = [&](auto read) {
    std::uint64_t sum = 0;
    for (const Instance& instance : instances)
      sum += o.count_dead || instance.alive(now) ? read(instance) : 0;
    return sum;
  };
  const auto sum_of = [&](const char* key) {
    return std::to_string(total([&](const Instance& i) { return i.number(key); }));
  };
  const auto line = [](const char* label, const std::string& value) {
    return pad_left(label, 20) + " : " + value + "\n";
  };
  const auto alive = static_cast<std::size_t>(
      std::ranges::count_if(instances, [&](const Instance& i) { return i.alive(now); }));
  std::string text = line("Fuzzers alive", std::to_string(alive));
  if (alive < instances.size()) {
    text += line("Dead or remote",
                 std::to_string(instances.size() - alive) +
                     (o.count_dead ? " (included in stats)" : " (excluded from stats; -d includes them)"));
  }
  return text + line("Total run time", time_text(total(std::mem_fn(&Instance::seconds)))) +
         line("Total execs", sum_of("execs_done")) +
         line("Cumulative speed", sum_of("execs_per_sec") + " execs/sec") +
         line("Pending items", sum_of("pending_favs") + " faves, " + sum_of("pending_total") + " total") +
         line("Crashes saved", std::to_string(total(std::mem_fn(&Instance::crashes)))) +
         line("Hangs saved", std::to_string(total(std::mem_fn(&Instance::hangs)))) +
         line("Distinct bugs", std::to_string(std::ranges::count(bugs.bugs, false, &Bug::gone)));
}

/// One list that cannot be read should not hide how the whole campaign is doing.
BugList readable_bugs(const fs::path& folder) {
  try {
    return BugList::load(folder);
  } catch (const UserError& error) {
    show(STDERR_FILENO, "Warning: " + error.diagnosis().problem + " " + error.diagnosis().cause + "\n");
    return {folder};
  }
}

int whatsup(std::span<const std::string> arguments) {
  Options o;
  const ParsedArguments parsed = parse_arguments(table_for(o), arguments);
  if (parsed.reply) {
    show(STDOUT_FILENO, *parsed.reply);
    return 0;
  }
  if (parsed.operands.size() != 1) {
    throw UserError{{.problem = "Exactly one folder must be named.",
                     .cause = "It is the one that afl-fuzz was given with -o, and it goes after the options.",
                     .remedy = "For example: afl-whatsup -s out"}};
  }
  const fs::path folder = parsed.operands[0];
  const std::vector<Instance> instances = instances_in(folder);
  const fs::file_time_type now = file_server_time(folder, instances);
  const CampaignBugs bugs = CampaignBugs::gather(folder, campaign_folders(folder), readable_bugs);
  std::string text;
  if (!o.summary_only) {
    for (const Instance& instance : instances) text += details(o, instance, now);
    if (const std::string list = Gate{}.summary(bugs.list, o.terminal, bugs.homes); !list.empty())
      text += "\n" + list;
  }
  show(STDOUT_FILENO, text + (text.empty() ? "" : "\n") + summary(o, instances, now, bugs.list));
  return 0;
}

}  // namespace
}  // namespace beagle

int main(int argc, char** argv) { return beagle::run_command("afl-whatsup", argc, argv, beagle::whatsup); }
