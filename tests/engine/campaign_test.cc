// Whole campaigns on fake targets: limits, repeatability, and what each stage finds.

#include <set>
#include <thread>

#include "tests/engine/fake_target.h"
#include "tests/support/commands.h"

namespace beagle::test {
namespace {

using namespace testing;

void ladder(FakeRun& run) {
  if (run.climb("jdmn")) run.crash();
}

/// Has many paths, so that every scheduler has choices to make.
void maze(FakeRun& run) {
  for (std::size_t i = 0; i < run.input.size() && i < 12; ++i) {
    run.hit(1 + i % 4 * 16 + static_cast<std::uint8_t>(run.input[i]) / 16);
  }
}

using Campaign = FakeCampaign;

TEST_F(Campaign, ClimbsToACrashAndCountsEveryRun) {
  program = ladder;
  add_seed("a", "hello");
  options.stop_at_first_crash = true;
  const Status status = fuzz(100'000);
  EXPECT_EQ(reason, StopReason::kFirstCrash);
  EXPECT_THAT(files("crashes"), ElementsAre(Pair(StartsWith("id:000000,sig:06,src:"), StartsWith("jdmn"))));
  EXPECT_EQ(status.runs, target_runs);
  EXPECT_EQ(status.corpus_count, 4U);
  EXPECT_EQ(fresh_runs, 5U) << "one for the seed, each find and the crash";
}

TEST_F(Campaign, StopsAtTheRunLimitAndRunsInLargeBatches) {
  add_seed("a", "hello");
  EXPECT_EQ(fuzz(20'000).runs, 20'000U);
  EXPECT_EQ(reason, StopReason::kRunLimit);
  EXPECT_LT(batches, 200U);
}

TEST_F(Campaign, StopsAtTheTimeLimitAndOnRequest) {
  add_seed("a", "hello");
  options.max_time = std::chrono::seconds{0};
  fuzz(UINT64_MAX);
  EXPECT_EQ(reason, StopReason::kTimeLimit);

  options.max_time.reset();
  program = [&](FakeRun&) { stop = target_runs >= 5000; };
  fuzz(UINT64_MAX);
  EXPECT_EQ(reason, StopReason::kRequested);
  EXPECT_EQ(stat("execs_done"), "5000");
}

TEST_F(Campaign, ASlowTargetGetsSmallerBatchesAndFindsTheSame) {
  program = maze;
  add_seed("a", "0123456789");
  scheduling.deterministic = Deterministic::kNone;
  fuzz(600);
  const auto queue = files("queue");

  target_runs = 0;
  program = [&](FakeRun& run) {
    maze(run);
    if (target_runs >= 60) return;
    EXPECT_LE(last_batch_size, 20U);
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
  };
  options.fresh = true;
  fuzz(600);
  EXPECT_EQ(files("queue"), queue);
}

TEST_F(Campaign, ABatchThatTurnsSlowIsPausedAndLosesNoInput) {
  add_seed("a", "hello");
  std::uint64_t slow_batch = 0;
  int slow_runs = 0;
  program = [&](FakeRun&) {
    if (slow_batch == 0 && last_batch_size > 200) slow_batch = batches;
    if (batches != slow_batch) return;
    std::this_thread::sleep_for(std::chrono::milliseconds{20});
    ++slow_runs;
  };
  options.timeout = std::chrono::milliseconds{50};
  EXPECT_EQ(fuzz(6000).runs, 6000U);
  EXPECT_THAT(slow_runs, AllOf(Gt(0), Lt(100)));
}

TEST_F(Campaign, SchedulersHearOfEachStageAsWhatItIs) {
  program = maze;
  add_seed("a", "0123456789");
  harness_mutator = [](std::string_view input) { return std::string{input} + "!"; };
  logged = {{.left = as_bytes("0123"), .right = as_bytes("MAZE")}};
  std::map<StageKind, std::uint64_t> runs;
  on_stage = [&](const StageReport& stage) { runs[stage.stage] += stage.runs; };
  const Status status = fuzz(30'000);
  EXPECT_EQ(runs[StageKind::kCustom], status.yield_of("custom").runs);
  EXPECT_EQ(runs[StageKind::kHavoc], status.yield_of("havoc").runs);
  EXPECT_EQ(runs[StageKind::kSplice], status.yield_of("splice").runs);
  EXPECT_EQ(std::to_string(runs[StageKind::kDeterministic]), stat("deterministic_runs"));
  EXPECT_GT(runs[StageKind::kComparisons], 0U);
  EXPECT_GT(runs[StageKind::kCustom], 0U);
}

TEST_F(Campaign, EverySchedulerDrivesIt) {
  program = maze;
  add_seed("a", "0123456789");
  options.fresh = true;
  const std::vector<SchedulerOptions> choices = {
      {.mutation = "mopt", .seed = "afl"},
      {.mutation = "darwin-reference", .seed = "ecofuzz"},
      {.mutation = "uniform", .seed = "afl", .power_schedule = "quad"}};
  for (const SchedulerOptions& choice : choices) {
    scheduling = choice;
    scheduling.deterministic = Deterministic::kNone;
    const Status status = fuzz(4000);
    EXPECT_GT(status.yield_of("havoc").finds, 20U) << status.mutation_scheduler;
    EXPECT_EQ(status.operators.size(), choice.mutation == "mopt" ? 18U : 39U);
  }
}

TEST_F(Campaign, TrimmingKeepsOnlyWhatMattersToThePath) {
  program = [](FakeRun& run) {
    if (run.input.find("KEEP") != std::string_view::npos) run.hit(1);
  };
  add_seed("a", "head" + std::string(400, '.') + "KEEP" + std::string(600, '.'));
  options.trim = false;
  fuzz(100);
  EXPECT_EQ(files("queue").at("id:000000,orig:a").size(), 1008U);
  options.trim = true;
  fuzz(1000);
  EXPECT_EQ(files("queue").at("id:000000,orig:a"), "headKEEP");
}

TEST_F(Campaign, ALengthLimitNeverCostsAnEntryItsPath) {
  program = [](FakeRun& run) {
    if (run.input.size() > 1000 && run.input[1000] == 'K') run.hit(1);
    if (run.input.size() >= 40 && run.input[0] == 'S') run.hit(2);
  };
  add_seed("long", std::string(1024, 'K'));
  add_seed("short", "S" + std::string(59, '\0'));
  options.min_length = 48;
  options.max_length = 64;
  fuzz(3000);
  EXPECT_EQ(files("queue").at("id:000000,orig:long").size(), 1024U);
  EXPECT_EQ(files("queue").at("id:000001,orig:short").size(), 48U);
}

TEST_F(Campaign, TrimmingTurnsCoarseWhileItRemovesNothing) {
  program = [](FakeRun& run) {
    if (run.input.size() == 1024) run.hit(run.input[0] == 'a' ? 1 : 2);
  };
  add_seed("0", "x");  // Or the first cut would be a find, and one that can be trimmed.
  add_seed("a", std::string(1024, 'a'));
  add_seed("b", std::string(1024, 'b'));
  const Status status = fuzz(5000);
  ASSERT_EQ(status.bytes_trimmed, 0U);
  // One run of each whole, then every block but the first: down to 128ths for one seed, 32nds for the other.
  EXPECT_EQ(status.yield_of("trim").runs, (1U + 15 + 31 + 63 + 127) + (1 + 15 + 31));
}

/// AFL's trimming as it is written down, one try at a time.
std::string trim_one_by_one(std::string input, const std::function<std::string(std::string_view)>& path) {
  const auto block_for = [&](std::size_t parts) {
    return std::max<std::size_t>(std::bit_ceil(input.size()) / parts, 4);
  };
  for (std::size_t block = block_for(16); block >= block_for(1024); block /= 2) {
    for (std::size_t offset = block; offset < input.size();) {
      const std::string shorter = std::string{input}.erase(offset, block);
      if (path(shorter) == path(input)) {
        input = shorter;
      } else {
        offset += block;
      }
    }
  }
  return input;
}

TEST_F(Campaign, TrimmingInBatchesEqualsTrimmingOneByOne) {
  const auto letters = [](std::string_view input) {
    const std::set<char> distinct(input.begin(), input.end());
    return std::string(distinct.begin(), distinct.end());
  };
  program = [&](FakeRun& run) {
    for (const char letter : letters(run.input)) run.hit(1U + static_cast<std::uint8_t>(letter));
  };
  options.classic = options.fresh = true;
  Rng rng{1};
  for (int round = 0; round < 8; ++round) {
    std::string seed(5 + rng.below(300), '.');
    for (char& c : seed) c = rng.below(12) == 0 ? static_cast<char>('a' + rng.below(26)) : c;
    add_seed("a", seed);
    fuzz(400);
    EXPECT_EQ(files("queue").at("id:000000,orig:a"), trim_one_by_one(seed, letters)) << seed;
  }
}

class Puzzle : public FakeCampaign {
 protected:
  Puzzle() {
    options.trim = false;
    options.fresh = options.stop_at_first_crash = true;
  }

  /// The name of the crash, or nothing.
  std::string solve(Deterministic stages, std::uint64_t runs) {
    scheduling.deterministic = stages;
    fuzz(runs);
    return files("crashes").empty() ? "" : files("crashes").begin()->first;
  }

  void crash_on(const std::string& wanted) {
    program = [wanted](FakeRun& run) {
      if (run.input == wanted) run.crash();
    };
  }
};

TEST_F(Puzzle, EachDeterministicStageMakesItsOwnChange) {
  using namespace std::string_literals;
  write_text(scratch.path() / "words", "\"xyz\"\n");
  options.dictionaries = {scratch.path() / "words"};
  add_seed("a", "\xf0\xff\x55\xfa");
  const std::pair<std::string, std::string> changes[] = {{"\xf0\x7f\x55\xfa", "flip1,pos:1"},
                                                         {"\xf1\x7f\x55\xfa", "flip2,pos:0"},
                                                         {"\xf0\xfc\x95\xfa", "flip4,pos:1"},
                                                         {"\xf0\xff\xaa\xfa", "flip8,pos:2"},
                                                         {"\xf0\xff\xaa\x05", "flip16,pos:2"},
                                                         {"\x0f\x00\xaa\x05"s, "flip32,pos:0"},
                                                         {"\xf0\xff\x55\xe7", "arith8,pos:3,val:-19"},
                                                         {"\xf0\xff\x56\x01", "arith16,pos:2,val:be:+7"},
                                                         {"\x01\x00\x56\xfa"s, "arith32,pos:0,val:+17"},
                                                         {"\x64\xff\x55\xfa", "int8,pos:0,val:+100"},
                                                         {"\xf0\x03\xe8\xfa", "int16,pos:1,val:be:+1000"},
                                                         {"\xff\xff\xff\x7f", "int32,pos:0,val:+2147483647"},
                                                         {"\xf0xyz", "ext_UO,pos:1"},
                                                         {"\xf0\xff\x55\xfaxyz", "ext_UI,pos:4"}};
  for (const auto& [wanted, how] : changes) {
    crash_on(wanted);
    EXPECT_EQ(solve(Deterministic::kAll, 2000), "id:000000,sig:06,src:000000,op:" + how);
  }
}

TEST_F(Puzzle, DeterministicStagesGoOnWhereTheyStopped) {
  add_seed("a", "0123456789abcdef");
  scheduling.deterministic = Deterministic::kAll;
  const Status whole = fuzz(4000);
  ASSERT_GT(whole.yield_of("havoc").runs, 0U);

  Status pieces = fuzz(500);
  options.fresh = false;
  while (pieces.yield_of("havoc").runs == 0) pieces = fuzz(500);
  for (const Yield& yield : whole.yields) {
    if (yield.stage != "deterministic") continue;
    // A stop may fall among the tries at one offset, which are then made again.
    EXPECT_THAT(pieces.yield_of(yield.name).runs, AllOf(Ge(yield.runs), Le(yield.runs + 140))) << yield.name;
  }
}

TEST_F(Puzzle, TheEffectorMapSkipsBytesThatDoNotMatter) {
  program = [](FakeRun& run) {
    if (run.input.size() == 256 && run.input[100] != 'a') run.hit(1);
    if (run.input.size() == 256 && run.input[100] == 'a' + 19) run.crash();
  };
  add_seed("a", std::string(256, 'a'));
  EXPECT_THAT(solve(Deterministic::kAll, 9000), EndsWith("arith8,pos:100,val:+19"));
  // The first block, the last, and the one that holds byte 100.
  EXPECT_LE(fuzz(9000).yield_of("arith8").runs, 3U * 8 * 70);
}

TEST_F(Puzzle, ABoundedStageSpendsItsRunsOnTheByteThatMatters) {
  program = [](FakeRun& run) {
    if (run.input.size() != 40) return;
    if (run.input.substr(0, 20) != std::string(20, 'a')) return run.hit(1);
    if (run.input[30] != 'a') run.hit(2);
    if (run.input[30] == 'a' + 19) run.crash();
  };
  add_seed("a", std::string(40, 'a'));
  scheduling.deterministic = Deterministic::kBounded;
  options.stop_at_first_crash = false;
  const Status status = fuzz(3000);
  EXPECT_THAT(files("crashes"), ElementsAre(Key(EndsWith("arith8,pos:30,val:+19"))));
  // That byte, and two for the 20 that all do the same.
  EXPECT_EQ(status.yield_of("flip1").runs, 3U * 8);
}

TEST_F(Puzzle, AKeywordSeenInOnePlaceIsTriedInAnother) {
  program = [](FakeRun& run) {
    if (run.input.starts_with("MARZIPAN")) run.hit(1);
    if (run.input.size() == 17 && run.input.ends_with("MARZIPAN")) run.crash();
  };
  add_seed("a", "MARZIPAN-12345678");
  options.classic = true;  // Later havoc operators can copy it by themselves.
  EXPECT_THAT(solve(Deterministic::kAll, 6000), EndsWith("ext_AO,pos:9"));
  EXPECT_EQ(solve(Deterministic::kNone, 6000), "");
}

TEST_F(Puzzle, HavocWritesTheUsersTokens) {
  program = [](FakeRun& run) {
    if (run.input.find("MARZIPAN") != std::string_view::npos) run.crash();
  };
  add_seed("a", "0123");
  EXPECT_EQ(solve(Deterministic::kNone, 5000), "");
  write_text(scratch.path() / "words", "sweet=\"MARZIPAN\"\n");
  options.dictionaries = {scratch.path() / "words"};
  EXPECT_THAT(solve(Deterministic::kNone, 5000), HasSubstr("op:havoc,rep:"));
}

TEST_F(Puzzle, SplicingJoinsTwoSeeds) {
  program = [](FakeRun& run) {
    if (run.input.starts_with("MARZIPAN") && run.input.ends_with("LIQUORICE")) run.crash();
  };
  options.techniques.text = false;
  add_seed("a", "MARZIPAN" + std::string(40, '1'));
  EXPECT_EQ(solve(Deterministic::kNone, 5000), "");
  add_seed("b", std::string(39, '2') + "LIQUORICE");
  EXPECT_THAT(solve(Deterministic::kNone, 5000), HasSubstr("src:000000+000001,op:splice"));
}

}  // namespace
}  // namespace beagle::test
