// afl-whatsup: the state of the campaigns in a folder, from their fuzzer_stats.

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <map>

#include "base/text.h"
#include "tools/cli/command.h"
#include "tools/cli/layout.h"
#include "tools/cli/options.h"
#include "tools/cli/terminal.h"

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

/// One fuzzer_stats, in AFL's spelling or AFL++'s.
class Instance {
 public:
  explicit Instance(const fs::path& folder) : name_{printable(folder.string())} {
    std::ifstream lines{folder / "fuzzer_stats"};
    for (std::string line; std::getline(lines, line);) {
      const std::size_t colon = line.find(": ");
      if (colon != std::string::npos)
        values_[line.substr(0, line.find_first_of(" :"))] = line.substr(colon + 2);
    }
  }

  [[nodiscard]] const std::string& name() const { return name_; }

  [[nodiscard]] std::string text(const std::string& key) const {
    const auto found = values_.find(key);
    return found == values_.end() ? "" : printable(found->second);
  }

  /// 0 if it is missing.
  [[nodiscard]] std::uint64_t number(const std::string& key, const std::string& classic_key = "") const {
    return std::strtoull(text(values_.contains(key) ? key : classic_key).c_str(), nullptr, 10);
  }

  [[nodiscard]] bool alive() const {
    const std::uint64_t pid = number("fuzzer_pid");
    return pid > 0 && pid <= INT32_MAX && (::kill(static_cast<pid_t>(pid), 0) == 0 || errno == EPERM);
  }

  [[nodiscard]] std::uint64_t seconds() const {
    if (values_.contains("run_time")) return number("run_time");
    return number("last_update") - std::min(number("last_update"), number("start_time"));
  }
  [[nodiscard]] std::uint64_t crashes() const { return number("saved_crashes", "unique_crashes"); }
  [[nodiscard]] std::uint64_t hangs() const { return number("saved_hangs", "unique_hangs"); }

 private:
  std::string name_;
  std::map<std::string, std::string> values_;
};

std::vector<Instance> instances_in(const fs::path& folder) {
  if (fs::exists(folder / "fuzzer_stats")) return {Instance{folder}};
  std::vector<Instance> instances;
  for (const fs::directory_entry& entry : fs::directory_iterator{folder}) {
    if (std::error_code ignored; fs::exists(entry.path() / "fuzzer_stats", ignored))
      instances.emplace_back(entry.path());
  }
  std::sort(instances.begin(), instances.end(),
            [](const Instance& a, const Instance& b) { return a.name() < b.name(); });
  return instances;
}

std::string time_text(std::uint64_t seconds) {
  constexpr std::uint64_t kLongest = std::uint64_t{1} << 40;
  return duration_text(std::chrono::seconds{std::min(seconds, kLongest)});
}

std::string details(const Options& o, const Instance& i) {
  const std::string state = i.alive() ? with_commas(i.number("execs_per_sec")) + " runs/s" : "not running";
  std::string heading =
      o.terminal.paint(Ink::kBold, i.name()) + " (" + i.text("afl_banner") + "): " + state + ", " +
      o.terminal.paint(i.crashes() > 0 ? Ink::kBad : Ink::kPlain, count_of(i.crashes(), "crash", "crashes")) +
      "\n";
  if (o.minimal) return heading;
  const auto now = static_cast<std::uint64_t>(std::time(nullptr));
  const std::uint64_t found = i.number("last_find", "last_path");
  return heading + "  " + count_of(i.number("execs_done"), "run", "runs") + " in " + time_text(i.seconds()) +
         ", " + count_of(i.number("cycles_done"), "cycle", "cycles") + ", last find " +
         (found == 0 ? "none yet" : time_text(now - std::min(now, found)) + " ago") + "\n  " +
         with_commas(i.number("corpus_count", "paths_total")) + " in queue, " +
         with_commas(i.number("pending_total")) + " pending, coverage " + i.text("bitmap_cvg") +
         ", stability " + i.text("stability") + "\n";
}

/// Under AFL's labels and in plain digits, since scripts read it.
std::string summary(const Options& o, const std::vector<Instance>& instances) {
  const auto total = [&](auto read) {
    std::uint64_t sum = 0;
    for (const Instance& instance : instances) sum += o.count_dead || instance.alive() ? read(instance) : 0;
    return sum;
  };
  const auto sum_of = [&](const char* key) {
    return std::to_string(total([&](const Instance& i) { return i.number(key); }));
  };
  const auto line = [](const char* label, const std::string& value) {
    return pad_left(label, 20) + " : " + value + "\n";
  };
  const auto alive = static_cast<std::size_t>(
      std::count_if(instances.begin(), instances.end(), std::mem_fn(&Instance::alive)));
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
         line("Hangs saved", std::to_string(total(std::mem_fn(&Instance::hangs))));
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
  const std::vector<Instance> instances = instances_in(parsed.operands[0]);
  std::string text;
  if (!o.summary_only) {
    for (const Instance& instance : instances) text += details(o, instance);
  }
  show(STDOUT_FILENO, text + (text.empty() ? "" : "\n") + summary(o, instances));
  return 0;
}

}  // namespace
}  // namespace beagle

int main(int argc, char** argv) { return beagle::run_command("afl-whatsup", argc, argv, beagle::whatsup); }
