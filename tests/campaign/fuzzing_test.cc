#include <gmock/gmock.h>

#include <csignal>
#include <tuple>

#include "base/text.h"
#include "schedulers/registry.h"
#include "tests/support/workspace.h"

// Whole campaigns, through the real afl-cc and afl-fuzz.
namespace beagle::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::Pair;
using testing::StartsWith;

class Campaign : public testing::Test {
 protected:
  /// Runs a line that must succeed, and gives its output.
  std::string succeed(const std::string& line) {
    const Finished finished = work_.shell(line);
    EXPECT_EQ(finished.status, 0) << line << "\n" << finished.output();
    return finished.output();
  }

  /// The demo's parser has enough paths for every decision to show in the queue.
  void use_demo_parser() {
    succeed(R"(rm target seeds/*; cp "$SOURCE"/testcases/demo/seeds/* seeds)");
    std::filesystem::create_symlink(build_target("../../testcases/demo/settings.c"), work_ / "target");
  }

  Workspace work_{"planted.c", "xxxx"};
};

struct Delivery {
  const char* name;
  const char* arguments;
};

class EveryWayToRun : public Campaign,
                      public testing::WithParamInterface<std::tuple<std::string, Delivery>> {};

TEST_P(EveryWayToRun, FindsTheCrashAndTellsHowToReplayIt) {
  const auto& [mode, delivery] = GetParam();
  write_text(work_ / "seeds/seed", "BUE");  // Near enough for spawn's pace.
  const std::string output =
      succeed("AFL_BENCH_UNTIL_CRASH=1 afl-fuzz -i seeds -o out -s 1 -E 50000 -D --exec " + mode + " " +
              delivery.arguments);
  EXPECT_THAT(work_.saved("out/crashes"),
              ElementsAre(Pair(StartsWith("id:000000,sig:06,"), StartsWith("BUG"))));
  EXPECT_EQ(work_.statistic("exec_mode"), mode == "auto" ? "rewind" : mode);
  const std::string lead = "Replay the first with:\n";
  ASSERT_THAT(output, HasSubstr(lead));
  EXPECT_EQ(work_.shell(output.substr(output.find(lead) + lead.size())).status, 128 + SIGABRT);
}

INSTANTIATE_TEST_SUITE_P(
    , EveryWayToRun,
    testing::Combine(testing::Values("auto", "rewind", "fork", "spawn"),
                     testing::Values(Delivery{"argument", "-- ./target @@"}, Delivery{"stdin", "-- ./target"},
                                     Delivery{"file", "-f fixed -- ./target fixed"})),
    [](const auto& test) { return std::get<0>(test.param) + "_" + std::get<1>(test.param).name; });

TEST_F(Campaign, CoverageLeadsToBothBugsFromAnUnrelatedSeed) {
  succeed("afl-fuzz -i seeds -o out -s 1 -E 150000 -- ./target @@");
  EXPECT_THAT(work_.saved("out/crashes"), AllOf(Contains(Pair(HasSubstr("sig:06"), StartsWith("BUG"))),
                                                Contains(Pair(HasSubstr("sig:11"), StartsWith("NIL")))));
}

TEST_F(Campaign, ADictionaryShortensTheWay) {
  write_text(work_ / "words", "word=\"NIL\"\n");
  // Comparisons would find the word too.
  succeed("afl-fuzz -i seeds -o with -s 1 -E 500 --classic -d -x words -- ./target @@");
  succeed("afl-fuzz -i seeds -o without -s 1 -E 500 --classic -d -- ./target @@");
  EXPECT_THAT(work_.saved("with/crashes"), Contains(Pair(testing::_, StartsWith("NIL"))));
  EXPECT_THAT(work_.saved("without/crashes"), IsEmpty());
}

TEST_F(Campaign, TheStarterSeedsAndDictionariesLoadWithoutAWarning) {
  const std::string output = succeed(R"(for words in "$SOURCE"/testcases/dictionaries/*.dict; do
    name=$(basename "$words" .dict)
    afl-fuzz -i "$SOURCE/testcases/seeds/$name" -x "$words" -o "$name" -E 100 -- ./target @@ || exit
  done)");
  EXPECT_THAT(output,
              AllOf(HasSubstr("elf/queue"), HasSubstr("yaml/queue"), testing::Not(HasSubstr("Warning"))));
}

TEST_F(Campaign, TheSameSeedAndRunsGiveTheSameQueue) {
  use_demo_parser();
  for (const char* options : {"", "--classic"}) {
    const auto queue = [&](int seed) {
      succeed(format("rm -rf out; afl-fuzz -i seeds -o out -t 5000 -E 20000 -s %d %s -- ./target @@", seed,
                     options));
      return work_.saved("out/queue");
    };
    const auto first = queue(7);
    EXPECT_GT(first.size(), 20) << options;
    EXPECT_EQ(queue(7), first) << options;
    EXPECT_NE(queue(8), first) << options;
  }
}

TEST_F(Campaign, TheSameSeedGivesTheSameQueueInEveryMode) {
  use_demo_parser();
  const auto queue = [&](const std::string& mode) {
    succeed("rm -rf out; afl-fuzz -i seeds -o out -t 5000 -E 1200 -s 7 --exec " + mode + " -- ./target @@");
    EXPECT_EQ(work_.statistic("exec_mode"), mode);
    return work_.saved("out/queue");
  };
  const auto rewound = queue("rewind");
  EXPECT_GT(rewound.size(), 20);
  EXPECT_EQ(queue("fork"), rewound);
}

std::vector<std::string> names_of(const std::map<std::string, std::string>& files) {
  std::vector<std::string> names;
  names.reserve(files.size());
  for (const auto& file : files) names.push_back(file.first);
  return names;
}

TEST_F(Campaign, ResumesWithItsQueueAndCounters) {
  use_demo_parser();
  succeed("afl-fuzz -i seeds -o out -s 1 -E 1000 -- ./target @@");
  for (const std::string seeds : {"seeds", "-"}) {
    const std::vector<std::string> before = names_of(work_.saved("out/queue"));
    const std::uint64_t runs = std::stoull(work_.statistic("execs_done"));
    EXPECT_THAT(succeed("afl-fuzz -i " + seeds + " -o out -E 5000 -- ./target @@"), HasSubstr("Resuming"));
    EXPECT_THAT(names_of(work_.saved("out/queue")),
                AllOf(IsSupersetOf(before), testing::SizeIs(testing::Gt(before.size()))));
    EXPECT_GE(std::stoull(work_.statistic("execs_done")), runs + 5000);
  }
}

TEST_F(Campaign, NeitherAKillNorAFreshStartLosesACrash) {
  write_text(work_ / "seeds/seed", "BUE");
  succeed(R"(afl-fuzz -i seeds -o out -s 1 -V 100 -- ./target @@ &
             await compgen -G 'out/crashes/id:*'; found=$?; kill -KILL $!; wait; exit $found)");
  const auto crashes = work_.saved("out/crashes");
  succeed("afl-fuzz -i - -o out -E 500 -- ./target @@");
  EXPECT_THAT(work_.saved("out/crashes"), IsSupersetOf(crashes));
  write_text(work_ / "seeds/seed", "xxxx");
  succeed("afl-fuzz -i seeds -o out --fresh -E 20 -- ./target @@");
  EXPECT_THAT(work_.saved("out/crashes"), IsEmpty());
  EXPECT_THAT(succeed("cat out/previous/*/crashes/id:*"), HasSubstr(crashes.begin()->second));
}

TEST_F(Campaign, EveryCombinationOfSchedulersRunsOrIsRefusedWithAReason) {
  use_demo_parser();
  // Every campaign has the classic operators.
  succeed("afl-fuzz -i seeds -o learnt -s 1 -E 500 --classic -d -- ./target @@");
  std::vector<std::string> others{"--score max", "--lambda 1", "--classic", "-L 0", "-D", ""};
  for (const SchedulerChoice& power : power_schedule_choices())
    others.push_back("-p " + std::string{power.name});
  std::size_t turn = 0;
  for (const SchedulerChoice& mutation : mutation_scheduler_choices()) {
    for (const SchedulerChoice& seed : seed_scheduler_choices()) {
      if (mutation.name.ends_with(".so") || seed.name.ends_with(".so")) continue;
      const std::string name{mutation.name == "static:FILE" ? "static:learnt/best_distribution"
                                                            : mutation.name};
      // Each pair of schedulers alone, and with the remaining options in rotation.
      for (const std::string& other :
           {std::string{"-d"}, others[turn++ % others.size()], others[turn++ % others.size()]}) {
        std::string line =
            "rm -rf out; afl-fuzz -i seeds -o out -s 1 -E 1500 --no-triage --mutation-scheduler " + name;
        line.append(" --seed-scheduler ").append(seed.name).append(" ").append(other).append(" ./target @@");
        const Finished finished = work_.shell(line);
        SCOPED_TRACE(line + "\n" + finished.output());
        if (finished.status == 1 && other != "-d") {
          EXPECT_THAT(finished.err, HasSubstr(" not go with "));
          continue;
        }
        ASSERT_EQ(finished.status, 0);
        EXPECT_THAT(work_.statistic("mutation_scheduler"), StartsWith(name.substr(0, name.find(':'))));
        EXPECT_THAT(work_.statistic("seed_scheduler"), StartsWith(std::string{seed.name}));
        EXPECT_GT(work_.saved("out/queue").size(), 5);
      }
    }
  }
}

TEST_F(Campaign, TheExamplePluginsScheduleACampaign) {
  use_demo_parser();
  succeed(R"(for name in reward_operators least_fuzzed; do
      AFL_NOOPT=1 afl-cc -shared -fPIC -I "$SOURCE/include" "$SOURCE/examples/$name.c" -o $name.so || exit
    done
    afl-fuzz -i seeds -o out -s 1 -E 5000 --mutation-scheduler ./reward_operators.so \
      --seed-scheduler ./least_fuzzed.so ./target @@)");
  EXPECT_THAT(work_.statistic("mutation_scheduler"), HasSubstr("reward_operators"));
  EXPECT_THAT(work_.statistic("seed_scheduler"), HasSubstr("least_fuzzed"));
  EXPECT_GT(work_.saved("out/queue").size(), 10);
}

TEST_F(Campaign, CustomMutatorsAndPostProcessorsShapeTheInputs) {
  succeed(R"(AFL_NOOPT=1 afl-cc -shared -fPIC "$SOURCE/tests/targets/planted_mutator.c" -o mine.so &&
    AFL_CUSTOM_MUTATOR_LIBRARY=./mine.so afl-fuzz -i seeds -o custom -s 1 -E 3000 -d ./target @@ &&
    AFL_POST_LIBRARY=./mine.so afl-fuzz -i seeds -o post -s 1 -E 300 -d ./target @@)");
  EXPECT_THAT(work_.saved("custom/crashes"), Contains(Pair(HasSubstr("op:custom"), "NIL from the mutator")));
  EXPECT_THAT(work_.saved("post/crashes"), ElementsAre(Pair(HasSubstr("sig:06"), testing::_)));
}

}  // namespace
}  // namespace beagle::test
