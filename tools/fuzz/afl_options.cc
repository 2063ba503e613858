#include "tools/fuzz/afl_options.h"

#include <unistd.h>

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "tools/cli/layout.h"
#include "tools/cli/target_options.h"

namespace beagle {
namespace {

using Value = const OptionValue&;

Option ignored(FuzzOptions& options, std::string_view name, std::string_view value = "") {
  return {.name = name,
          .value = value,
          .help = "a setting of AFL's that means nothing here",
          .apply = [&options, name](Value) { options.ignored.emplace_back(name); },
          .hidden = true};
}

/// The "1/3" of "-M name:1/3", which starts at `start`.
WorkShare share_of(Value value, std::size_t start) {
  const std::string text = value.text().substr(start);
  const std::size_t slash = text.find('/');
  if (slash == std::string::npos)
    throw value.invalid("NAME or NAME:K/N", "For the first of three, add ':1/3'.");
  const std::uint64_t count = OptionValue{"the N of -M", text.substr(slash + 1)}.integer(1, 1'000'000);
  return {OptionValue{"the K of -M", text.substr(0, slash)}.integer(1, count) - 1, count};
}

void name_instance(FuzzOptions& options, Value value, bool secondary) {
  constexpr std::size_t kLongest = 50;
  const std::string name = secondary ? value.text() : value.text().substr(0, value.text().find(':'));
  const auto allowed = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '-';
  };
  if (name.empty() || name.size() > kLongest || !std::all_of(name.begin(), name.end(), allowed)) {
    throw value.invalid("a name of up to 50 letters, digits, '_' and '-'",
                        "Choose one that can name a folder.");
  }
  for (const std::string_view taken : {"queue", "crashes", "hangs", "unconfirmed", "bugs"}) {
    if (name == taken)
      throw value.invalid("a name that no folder of a campaign has", "Choose another, such as 'second'.");
  }
  if (options.instance) {
    throw UserError{{.problem = "-M and -S contradict each other.",
                     .cause = "An instance is either the main one or a secondary one.",
                     .remedy = "Keep one of the two."}};
  }
  if (name != value.text()) options.campaign.sync.share = share_of(value, name.size() + 1);
  options.campaign.sync.main = !secondary;
  options.instance = name;
  options.secondary = secondary;
}

}  // namespace

std::vector<Option> afl_options(FuzzOptions& options) {
  CampaignOptions& campaign = options.campaign;
  const auto length = [](Value v) { return static_cast<std::uint32_t>(v.integer(1, wire::kMaxInputSize)); };
  return {
      {"-n", "", "fuzz any program blindly, without instrumentation",
       [&](Value) { campaign.target.instrumented = false; }},
      {"-C", "", "explore a crash: the seeds must crash, and only crashing inputs are kept",
       [&](Value) { campaign.crash_exploration = true; }},
      {"-B", "FILE", "count the coverage in this fuzz_bitmap as seen",
       [&](Value v) { campaign.bitmap = v.text(); }},
      {"-g", "BYTES", "the shortest input to make (default: 1)",
       [&, length](Value v) { campaign.min_length = length(v); }},
      {"-G", "BYTES", "the longest (default: 1048576)",
       [&, length](Value v) { campaign.max_length = length(v); }},
      ignored(options, "-a", "KIND"),
      ignored(options, "-c", "PROGRAM"),
      ignored(options, "-l", "LEVEL"),
      ignored(options, "-P", "MODE"),
      ignored(options, "-N"),
      ignored(options, "-Z"),
      unavailable("-A", "traces a program with ARM CoreSight", "Build the program from source with afl-cc."),
      unavailable("-e", "gives the input file an extension", "Name the whole file, as in '-f input.png'."),
      unavailable("-I", "runs a command for each crash", "Watch OUT/crashes, or the log's 'Crash:' lines."),
  };
}

std::vector<Option> sync_options(FuzzOptions& options) {
  return {
      {"-M", "NAME", "be the main instance, in OUT/NAME, and exchange finds with the others in OUT",
       [&](Value v) { name_instance(options, v, false); }},
      {"-S", "NAME", "be a secondary one, with -d unless -D is given; '-S default' gives AFL++'s layout",
       [&](Value v) { name_instance(options, v, true); }},
      {.name = "-F",
       .value = "FOLDER",
       .help = "import what another fuzzer saves there; may be repeated",
       .apply = [&](Value v) { options.campaign.sync.foreign.emplace_back(v.text()); },
       .repeatable = true},
  };
}

std::vector<Option> afl_variables(FuzzOptions& options) {
  StopRules& rules = options.stop_rules;
  const auto set_patience = [&](Value v) {
    if (v.text() != "0") rules.without_finds = v.seconds();
  };
  return {
      {"AFL_EXIT_ON_SEED_ISSUES", "", "a seed that crashes or times out is an error",
       [&](Value) { options.campaign.strict_seeds = true; }},
      {"AFL_SHUFFLE_QUEUE", "", "load the seeds in random order",
       [&](Value) { options.campaign.shuffle_seeds = true; }},
      {"AFL_EXIT_ON_TIME", "SECONDS", "stop after this long without a find", set_patience},
      {"AFL_EXIT_WHEN_DONE", "", "stop after 100 cycles without a find",
       [&](Value) { rules.when_done = true; }},
      {"AFL_BENCH_JUST_ONE", "", "stop soon after the first queue entry",
       [&](Value) { rules.after_one_entry = true; }},
  };
}

std::vector<std::string> unread_variables(const CommandTable& table) {
  // Those of afl-cc and of the target's runtime, and those that waive a check which Beagle never makes.
  constexpr std::string_view kHeeded[] = {"AFL_CC=",
                                          "AFL_CXX=",
                                          "AFL_DONT_OPTIMIZE=",
                                          "AFL_DRIVER_",
                                          "AFL_GCC_",
                                          "AFL_HARDEN=",
                                          "AFL_LLVM_",
                                          "AFL_NOOPT=",
                                          "AFL_NO_BUILTIN=",
                                          "AFL_PATH=",
                                          "AFL_USE_",
                                          "AFL_AUTORESUME=",
                                          "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=",
                                          "AFL_QUIET=",
                                          "AFL_SKIP_CPUFREQ=",
                                          "AFL_SKIP_CRASHES="};
  std::vector<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view assignment = *entry;
    const std::string_view name = assignment.substr(0, assignment.find('='));
    const auto heeded = [&](std::string_view start) { return assignment.starts_with(start); };
    if (name.starts_with("AFL_") && assignment.size() > name.size() + 1 &&
        std::ranges::none_of(kHeeded, heeded) &&
        std::ranges::count(table.variables, name, &Option::name) == 0) {
      names.push_back(printable(name));
    }
  }
  std::ranges::sort(names);
  return names;
}

void check_afl_options(const CampaignOptions& campaign) {
  if (campaign.min_length > campaign.max_length) {
    throw UserError{{.problem = "-g and -G contradict each other.",
                     .cause = "The shortest input would be longer than the longest.",
                     .remedy = "Lower -g, or raise -G."}};
  }
  if (!campaign.target.instrumented && (campaign.crash_exploration || campaign.bitmap)) {
    throw UserError{{.problem = "-n does not go with -C or -B.",
                     .cause = "Those work on coverage, and under -n there is none.",
                     .remedy = "Build the target with afl-cc, and leave out -n."}};
  }
}

std::vector<std::string> afl_notices(const FuzzOptions& options) {
  std::vector<std::string> notices = options.notices;
  if (!options.ignored.empty()) {
    notices.push_back("Ignoring what only tunes other fuzzers: " + join(options.ignored, ", ") + ".");
  }
  for (const std::filesystem::path& folder : options.campaign.sync.foreign) {
    if (std::error_code error; !is_directory(folder, error))
      notices.push_back("Warning: -F " + quote(folder.native()) +
                        " is no folder. It will be read if it becomes one.");
  }
  return notices;
}

}  // namespace beagle
