// Choosing schedulers by name or as plug-ins, resuming them, and DARWIN's C library.

#include <gmock/gmock.h>

#include <algorithm>
#include <limits>

#include "base/files.h"
#include "tests/schedulers/fixtures.h"
#include "tests/support/commands.h"

namespace beagle::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// Drives the schedulers as the engine does, against a made-up target, and notes every choice.
struct Campaign {
  explicit Campaign(const SchedulerOptions& options, SeedId seeds = 3) : schedulers{started(options, rng)} {
    while (size < seeds) add();
  }

  std::array<QueueObserver*, 2> observers() { return {schedulers.seed.get(), schedulers.energy.get()}; }

  void add() {
    Rng own{size};
    std::vector<std::uint32_t> edges = {own.below(4), 4 + own.below(8), 12 + own.below(100)};
    edges.resize(1 + own.below(3));
    const SeedInfo seed{
        .id = size, .edges = edges, .length = 2 + own.below(50), .cost = own.below(900), .path_hash = size};
    if (size++ % 3 == 0) favoured.push_back(seed.id);
    for (QueueObserver* observer : observers()) {
      observer->report_added(seed);
      observer->report_favoured(favoured);
    }
  }

  void havoc(StageReport& stage, std::vector<std::uint64_t>& choices) {
    std::array<OperatorId, 4> stack{};
    for (std::uint64_t run = 1; run <= std::min<std::uint64_t>(stage.runs, 100); ++run) {
      const Ticket ticket = schedulers.mutation->select(stack, rng);
      const bool find = stack[0] < 4 && rng.below(100) == 0;
      schedulers.mutation->report({.ticket = ticket, .stack = stack, .find = find}, rng);
      choices.push_back(stack[1]);
      const std::array path = {rng.below(8 * size)};
      for (QueueObserver* observer : observers()) observer->report_paths(stage.seed, path);
      if (!find) continue;
      add();
      ++stage.finds;
      stage.last_find_run = run;
    }
  }

  std::vector<std::uint64_t> run(int visit_count) {
    std::vector<std::uint64_t> choices;
    for (int i = 0; i < visit_count; ++i) {
      const SeedId seed = schedulers.seed->select(rng);
      const VisitPlan plan =
          schedulers.energy->select({.seed = seed, .cycle = schedulers.seed->cycle()}, rng);
      choices.insert(choices.end(), {seed, plan.deterministic_runs, plan.havoc_runs, plan.splice_attempts});
      StageReport stage{.seed = seed, .runs = plan.havoc_runs};
      havoc(stage, choices);
      for (QueueObserver* observer : observers()) {
        observer->report_stage(stage);
        observer->report_visit(seed);
      }
      schedulers.mutation->report_visit(rng);
    }
    return choices;
  }

  Rng rng{1};
  Schedulers schedulers;
  SeedId size = 0;
  std::vector<SeedId> favoured;
};

TEST(Registry, NamesWhatItMade) {
  const auto names = [](const SchedulerOptions& options) {
    const Schedulers made = make_schedulers(options);
    return made.mutation->name() + " | " + made.seed->name() + " | " + made.energy->name();
  };
  EXPECT_EQ(names({}), "darwin | differential rare | brief");
  EXPECT_EQ(names({.selector = "norm"}), "darwin | differential avg/norm | brief");
  EXPECT_EQ(names({.classic = true}), "darwin | differential avg/norm | afl");
  EXPECT_EQ(names({.score = "max", .lambda = 0.25}), "darwin | differential max/lambda=0.25 | brief");
  EXPECT_EQ(names({.seed = "ecofuzz"}), "darwin | ecofuzz | ecofuzz");
  EXPECT_EQ(names({.mutation = "mopt", .seed = "afl", .power_schedule = "coe"}), "mopt | afl | aflfast coe");
  EXPECT_EQ(names({.seed = "afl", .darwin_parents = 6}), "darwin mu=6/lambda=4 | afl | brief");
}

TEST(Registry, RefusesWithTheReason) {
  const std::vector<std::pair<SchedulerOptions, std::string>> cases = {
      {{.mutation = "darwn"}, "no --mutation-scheduler 'darwn'.\nChoose one of: darwin, darwin-real"},
      {{.mutation = ""}, "no --mutation-scheduler ''"},
      {{.mutation = "static"}, "needs a file"},
      {{.mutation = "static:/no/such/file"}, "'/no/such/file'"},
      {{.mutation = "static:/"}, "Cannot read '/'"},
      {{.seed = "\033[2J"}, "no --seed-scheduler '\\x1"},
      {{.score = "min"}, "avg, max"},
      {{.score = "rare", .lambda = 1}, "do not go with --score rare"},
      {{.selector = "best"}, "norm, lambda"},
      {{.power_schedule = "rare"}, "explore, fast, coe, lin, quad, exploit"},
      {{.lambda = -1}, "--lambda -1 is out of range"},
      {{.lambda = std::numeric_limits<double>::quiet_NaN()}, "out of range"},
      {{.pacemaker_minutes = -1}, "-L -1 is out of range"},
      {{.darwin_parents = 0}, "from 1 to 64"},
      {{.darwin_children = 65}, "from 1 to 64"},
      {{.selector = "norm", .lambda = 1}, "norm has no bound"},
      {{.seed = "afl", .score = "max"}, "settings of differential"},
      {{.mutation = "mopt", .darwin_parents = 3}, "does not use"},
      {{.seed = "ecofuzz", .power_schedule = "fast"}, "power schedule of its own"},
      {{.seed = "ecofuzz", .pacemaker_minutes = 1}, "never runs the deterministic"},
      {{.seed = "ecofuzz", .deterministic = Deterministic::kAll}, "never runs the deterministic"},
      {{.pacemaker_minutes = 0, .deterministic = Deterministic::kAll}, "-L 0 for none"}};
  for (const auto& bad : cases) {
    EXPECT_THAT(error_of([&] { (void)make_schedulers(bad.first); }), HasSubstr(bad.second));
  }
}

TEST(Resume, EverySchedulerGoesOnAsIfNeverStopped) {
  const std::vector<SchedulerOptions> all = {
      {},
      {.score = "avg"},
      {.mutation = "darwin-real", .score = "max", .lambda = 1},
      {.mutation = "darwin-reference", .seed = "ecofuzz"},
      {.mutation = "mopt", .seed = "afl", .power_schedule = "fast"},
      {.mutation = "random", .power_schedule = "coe", .classic = true},
      {.darwin_parents = 1, .darwin_children = 1},
      {.mutation = "darwin-reference", .darwin_parents = 64, .darwin_children = 1},
      {.darwin_parents = 64, .darwin_children = 2}};
  for (const SchedulerOptions& options : all) {
    Campaign original{options};
    original.run(150);
    Campaign resumed{options, original.size};
    SCOPED_TRACE(original.schedulers.mutation->name());
    EXPECT_THAT(load_schedulers(resumed.schedulers, save_schedulers(original.schedulers)), IsEmpty());
    resumed.rng = original.rng;
    EXPECT_TRUE(resumed.run(100) == original.run(100));
  }
}

TEST(Resume, TheDefaultsTakeOverFromThoseOfTheFirstRelease) {
  Campaign original{{.classic = true}};
  original.run(150);
  Campaign resumed{{}, original.size};
  EXPECT_THAT(load_schedulers(resumed.schedulers, save_schedulers(original.schedulers)), IsEmpty());
  EXPECT_EQ(resumed.schedulers.seed->cycle(), original.schedulers.seed->cycle());
  EXPECT_EQ(resumed.schedulers.mutation->distribution(), original.schedulers.mutation->distribution());
}

TEST(Resume, CopesWithAnotherQueueAndOtherSchedulers) {
  Campaign original{{}};
  original.run(100);
  const Bytes saved = save_schedulers(original.schedulers);
  for (const SeedId seeds : {1U, original.size + 5}) {
    Campaign resumed{{.mutation = "uniform"}, seeds};
    EXPECT_THAT(
        load_schedulers(resumed.schedulers, saved),
        ElementsAre("The mutation scheduler 'uniform' starts afresh: the campaign used 'darwin' before."));
    EXPECT_LT(resumed.run(1)[0], seeds);
    EXPECT_GE(resumed.schedulers.seed->cycle(), original.schedulers.seed->cycle());
  }
}

TEST(Resume, DamageIsNoticed) {
  Campaign campaign{{}};
  campaign.run(20);
  const Bytes saved = save_schedulers(campaign.schedulers);
  for (std::size_t at = 0; at < saved.size(); at += 1 + at / 20) {
    Bytes changed = saved;
    changed[at] ^= 0x40;
    EXPECT_FALSE(load_schedulers(campaign.schedulers, changed).empty()) << at;
    EXPECT_FALSE(load_schedulers(campaign.schedulers, ByteView{saved}.first(at)).empty()) << at;
  }
  EXPECT_EQ(save_schedulers(campaign.schedulers), saved);
}

fs::path in_build(const char* name) { return executable_directory().parent_path() / name; }

/// Compiles C as a user would, with the headers that make has installed.
std::string compile(const std::string& source, const std::vector<std::string>& flags,
                    const std::string& cc = "cc") {
  static const TemporaryDirectory folder;
  static int count = 0;
  const fs::path output = folder.path() / std::to_string(++count) / fs::path{source}.stem() += ".so";
  fs::create_directory(output.parent_path());
  Command command{.arguments = {cc, "-std=c99", "-Wall", "-Wextra", "-Wconversion", "-Werror", "-I",
                                in_build("include"), source_path(source), "-o", output}};
  command.arguments.insert(command.arguments.end(), flags.begin(), flags.end());
  const Finished compiler = run(command);
  EXPECT_EQ(compiler.status, 0) << compiler.output();
  return output;
}

std::string example(const std::string& name) {
  return compile("examples/" + name + ".c", {"-shared", "-fPIC"});
}

std::string probe(const std::string& fault) {
  return compile("tests/targets/scheduler_probe.c", {"-shared", "-fPIC", "-D" + fault});
}

TEST(Plugins, TheMutationExampleLearns) {
  Campaign campaign{{.mutation = example("reward_operators")}};
  MutationScheduler& plugin = *campaign.schedulers.mutation;
  plugin.set_usable(kWithoutTokens);
  std::array<OperatorId, 1> stack{};
  for (int i = 0; i < 20'000; ++i) {
    const Ticket ticket = plugin.select(stack, campaign.rng);
    plugin.report({.ticket = ticket, .stack = stack, .find = stack[0] == 6}, campaign.rng);
  }
  EXPECT_GT(plugin.distribution()[6], 0.6);
}

TEST(Plugins, TheSeedExampleSharesRunsByEdges) {
  Rng rng{1};
  const auto plugin = started({.seed = example("least_fuzzed")}, rng).seed;
  plugin->report_added({.id = 4, .edges = std::array{1U, 2U, 3U}, .length = 2});
  plugin->report_added({.id = 7, .edges = std::array{1U}, .length = 2});
  EXPECT_THAT(visits(*plugin, 8, 100), ElementsAre(7, 4, 4, 4, 7, 4, 4, 4));
  EXPECT_EQ(plugin->cycle(), 4U);
  EXPECT_EQ(plugin->select_partner(4, rng), 7U);
}

TEST(Plugins, OptionalFunctionsAreCalled) {
  const std::string library = probe("SOUND");
  const SchedulerOptions options{.mutation = library, .seed = library};
  Campaign original{options};
  EXPECT_TRUE(original.schedulers.seed->wants_paths());
  EXPECT_EQ(original.schedulers.seed->select_partner(0, original.rng), 2U);
  EXPECT_EQ(original.schedulers.seed->select_partner(2, original.rng), std::nullopt);
  original.run(5);
  Campaign resumed{options, original.size};
  EXPECT_THAT(load_schedulers(resumed.schedulers, save_schedulers(original.schedulers)), IsEmpty());
  resumed.rng = original.rng;
  EXPECT_TRUE(resumed.run(5) == original.run(5));
}

TEST(Plugins, FaultsGetClearErrors) {
  const std::string out_of_range = probe("OUT_OF_RANGE");
  const std::vector<std::pair<SchedulerOptions, std::string>> cases = {
      {{.mutation = "missing.so"}, "Cannot use 'missing.so' as a mutation scheduler.\nThe loader says"},
      {{.seed = source_path("Makefile")}, "invalid ELF header"},
      {{.seed = probe("NO_VERSION")}, "does not define beagle_plugin_version"},
      {{.seed = probe("WRONG_VERSION")},
       "built for version 99 of the plug-in interface, and this is version 1"},
      {{.mutation = probe("NO_REPORT")}, "does not define beagle_mutation_report"},
      {{.mutation = probe("INIT_FAILS")}, "beagle_mutation_init returned NULL"},
      {{.mutation = example("least_fuzzed")}, "give it to --seed-scheduler"},
      {{.mutation = out_of_range}, "chose operator 200, which is out of the range 0 to 16"},
      {{.seed = out_of_range}, "chose seed 200, which is out of range"}};
  for (const auto& bad : cases)
    EXPECT_THAT(error_of([&] { Campaign{bad.first}.run(1); }), HasSubstr(bad.second));

  Campaign restricted{{.mutation = probe("SOUND")}};
  restricted.schedulers.mutation->set_usable(0b10);
  EXPECT_THAT(error_of([&] { restricted.run(1); }), HasSubstr("chose operator 0, which is not usable now"));
}

/// Fuzzes the study's program, and gives fuzzer_stats.
std::string fuzz(const fs::path& folder, const std::string& output, const std::vector<std::string>& options) {
  write_text(folder / "seeds/drawing", "DRAW(gB-SLab;)X");
  Command command{.arguments = {tool("afl-fuzz"), "-i", "seeds", "-o", output, "-s", "1", "-E", "5000"},
                  .directory = folder};
  command.arguments.insert(command.arguments.end(), options.begin(), options.end());
  command.arguments.insert(command.arguments.end(),
                           {"--", build_target(source_path("bench/study/planted.c"))});
  const Finished fuzzer = run(command);
  EXPECT_EQ(fuzzer.status, 0) << fuzzer.output();
  EXPECT_THAT(fuzzer.output(), testing::Not(HasSubstr("afresh")));
  EXPECT_GT(std::distance(fs::directory_iterator{folder / output / "queue"}, {}), 5);
  return read_text(folder / output / "fuzzer_stats");
}

TEST(RealCampaigns, RunOnBothExamplePlugins) {
  const TemporaryDirectory folder;
  fs::copy(example("reward_operators"), folder.path());
  const std::string stats =
      fuzz(folder.path(), "out",
           {"--mutation-scheduler", "reward_operators.so", "--seed-scheduler", example("least_fuzzed")});
  EXPECT_THAT(stats, HasSubstr(": reward_operators.so\n"));
  EXPECT_THAT(stats, HasSubstr(": least_fuzzed.so\n"));
}

TEST(RealCampaigns, DarwinResumesAndHandsItsBestDistributionToStatic) {
  const TemporaryDirectory folder;
  const auto generation = [&] {
    const std::string stats = fuzz(folder.path(), "darwin", {"-d"});
    return std::stoi(stats.substr(stats.find(':', stats.find("darwin_generation")) + 1));
  };
  const int first = generation();
  EXPECT_GT(first, 0);
  EXPECT_GE(generation(), first);
  EXPECT_THAT(fuzz(folder.path(), "static", {"--mutation-scheduler", "static:darwin/best_distribution"}),
              HasSubstr(": static:darwin/best_distribution\n"));
}

TEST(RealCampaigns, RunOnThePapersOtherSystems) {
  const TemporaryDirectory folder;
  EXPECT_THAT(fuzz(folder.path(), "mopt", {"--classic", "--mutation-scheduler", "mopt", "-L", "0"}),
              HasSubstr(": fired\n"));
  EXPECT_THAT(fuzz(folder.path(), "eco", {"--seed-scheduler", "ecofuzz"}), HasSubstr(": ecofuzz\n"));
  EXPECT_THAT(fuzz(folder.path(), "lin", {"--seed-scheduler", "afl", "-p", "lin"}),
              HasSubstr(": aflfast lin\n"));
}

TEST(DarwinLibrary, ACProgramAdoptsItWithThreeCalls) {
  const std::string folder = in_build("lib");
  const std::vector<std::vector<std::string>> links = {{"-L" + folder, "-ldarwin", "-Wl,-rpath," + folder},
                                                       {folder + "/libdarwin.a", "-lstdc++", "-lm"}};
  // A library that was built with sanitizers needs their runtimes, from the same clang.
  const bool sanitized = read_text(folder + "/libdarwin.so").find("__asan_init") != std::string::npos;
  for (std::vector<std::string> link : links) {
    if (sanitized)
      link.insert(link.end(), {"-fsanitize=address,undefined", "-fsanitize-link-c++-runtime", "-lstdc++"});
    const std::string program =
        compile("tests/targets/darwin_user.c", link, sanitized ? tool("afl-cc") : "cc");
    const Finished fuzzer = run({.arguments = {program}});
    ASSERT_EQ(fuzzer.status, 0) << fuzzer.output();
    EXPECT_GT(std::stoi(fuzzer.out), 50) << "percent of the last choices went to the 2 good operators of 20";
  }
}

}  // namespace
}  // namespace beagle::test
