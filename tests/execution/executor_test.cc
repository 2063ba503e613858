#include <gmock/gmock.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <set>
#include <sstream>
#include <thread>

#include "base/error.h"
#include "base/files.h"
#include "base/rng.h"
#include "base/wire/harvest.h"
#include "tests/execution/rig.h"
#include "tests/support/commands.h"

namespace beagle::test {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::string endings() { return build_target("endings.c", {"-O1"}); }
std::string start_up() { return build_target("start_up.c", {"-O1", "-pthread"}); }
std::string harness() { return build_target("stateful_harness.c", {"-O1", "-fsanitize=fuzzer"}); }

std::string refusal(const TargetOptions& options) {
  try {
    const Rig rig{options};
  } catch (const UserError& error) {
    return error.what();
  }
  return "started";
}

class Mode : public ::testing::TestWithParam<ExecMode> {};

TEST_P(Mode, TellsEachEndingAndGoesOnAfterIt) {
  Rig rig{{endings()}, GetParam()};
  EXPECT_EQ(rig.endings({"", "a", "x", "c", "d", "e", "i", "s", "s", "u", "x"}),
            "ok 6 ok 11 8 ok 4 11 11 11 ok");
  EXPECT_EQ(rig.endings({"b\x40", "b\x01", "b\x20", "b\x21", "b\x40"}), "ok 11 ok 11 ok");
  EXPECT_EQ(rig.endings({"x", "h", "x", "z", "a"}, 200ms), "ok timeout ok timeout 6");
  EXPECT_EQ(rig.executor->mode(), GetParam());
}

TEST_P(Mode, GivesTheSameCoverageAsFork) {
  Rig rig{{endings()}, GetParam()};
  Rig reference{{endings()}, ExecMode::kFork};
  const std::vector<std::string> inputs{"x", "r\x01", "a", "m\x01", "d", "", "r\x09"};
  const std::span<const RunResult> results = rig.run(inputs);
  const std::span<const RunResult> expected = reference.run(inputs);
  std::set<std::uint32_t> hashes;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    EXPECT_FALSE(results[index].trace.empty());
    EXPECT_TRUE(std::equal(results[index].trace.begin(), results[index].trace.end(),
                           expected[index].trace.begin(), expected[index].trace.end()))
        << index;
    EXPECT_EQ(results[index].path_hash, expected[index].path_hash);
    EXPECT_EQ(results[index].cost, expected[index].cost);
    hashes.insert(results[index].path_hash);
  }
  EXPECT_GE(hashes.size(), 5U);
}

TEST_P(Mode, CallsOnlyUnseenCoverageNovel) {
  Rig rig{{endings()}, GetParam()};
  rig.seen.add(rig.trace("x"));
  const std::span<const RunResult> results = rig.run({"x", "r\x01"}, Detail::kNovelty);
  EXPECT_FALSE(results[0].novel);
  EXPECT_TRUE(results[0].trace.empty());
  EXPECT_TRUE(results[1].novel);
  EXPECT_EQ(rig.seen.novelty(results[1].trace), Novelty::kNewEdge);
}

TEST_P(Mode, NumbersLateLibrariesAlikeInEveryProcessAndApart) {
  const TemporaryDirectory folder;
  const std::filesystem::path library = build_target("late_library.c", {"-O1", "-shared", "-fPIC"});
  std::filesystem::copy(library, folder.path() / "twin.so");
  Rig rig{{endings(), library, folder.path() / "twin.so"}, GetParam()};
  rig.trace("x");
  const std::uint32_t own_edges = rig.executor->edge_count();
  const std::vector<Hit> second = rig.trace("l\x02");
  const std::uint32_t with_one_library = rig.executor->edge_count();
  const std::vector<Hit> first = rig.trace("l\x01");
  EXPECT_GE(edge_of(second.back()), own_edges);
  EXPECT_GE(edge_of(first.back()), with_one_library);
  EXPECT_EQ(rig.trace("l\x02"), second);
  const std::optional<RunResult> fresh = rig.executor->confirm(as_bytes("l\x01"), {}, kAmple);
  EXPECT_EQ(std::vector<Hit>(fresh->trace.begin(), fresh->trace.end()), first);
  EXPECT_EQ(rig.executor->edge_count() - with_one_library, with_one_library - own_edges);
}

TEST_P(Mode, HoldsTheProgramToItsMemoryLimit) {
  Rig rig{TargetOptions{{endings()}, {}, 50U << 20, GetParam()}};
  EXPECT_EQ(rig.endings({"m\x20", "m\x40", "m\x20"}), "ok 11 ok");
  EXPECT_EQ(rig.executor->mode(), GetParam());
}

TEST_P(Mode, EndsAProgramThatFillsMemory) {
  Rig rig{TargetOptions{.command = {endings()}, .mode = GetParam(), .resident_limit = 64U << 20}};
  const std::span<const RunResult> results = rig.run({"g", "m\x7f"});
  EXPECT_EQ(results[0].outcome, Outcome::kOutOfMemory);
  EXPECT_EQ(results[1].outcome, Outcome::kOk) << "memory that is never touched does not count";
}

TEST_P(Mode, ForeseesThatAProgramWillFillMemory) {
  Rig rig{TargetOptions{.command = {endings()}, .mode = GetParam(), .resident_limit = 1U << 30}};
  EXPECT_EQ(rig.run({"G"}, Detail::kNovelty, 1s)[0].outcome, Outcome::kOutOfMemory);
}

TEST_P(Mode, OutlivesAnUnrulyProgramAndLeavesNothingRunning) {
  {
    Rig rig{{endings()}, GetParam()};
    const std::vector<Hit> before = rig.trace("x");
    EXPECT_EQ(rig.endings({"p", "k", "a", "p"}), "ok ok 6 ok");
    EXPECT_EQ(rig.run({"x", "w", "x"}).size(), 3U);
    EXPECT_EQ(rig.trace("x"), before);
  }
  EXPECT_THAT(descendants(), IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(Executor, Mode,
                         ::testing::Values(ExecMode::kRewind, ExecMode::kFork, ExecMode::kSpawn),
                         [](const auto& test) { return std::string{name_of(test.param)}; });

TEST(Executor, CountersStickInsteadOfWrappingWhileCostGoesOn) {
  Rig rig{{endings()}};
  const std::span<const RunResult> results = rig.run({"r\x02", "r\x04", "r\x40"});
  EXPECT_EQ(results[1].path_hash, results[0].path_hash);
  EXPECT_EQ(results[2].path_hash, results[0].path_hash);
  EXPECT_GE(results[2].cost, results[0].cost + 62 * 128);
}

TEST(Executor, CleansUpAfterAKilledFuzzer) {
  const std::string program = endings();
  const TemporaryDirectory folder;
  const pid_t fuzzer = ::fork();
  if (fuzzer == 0) {
    ::setenv("AFL_TMPDIR", folder.path().c_str(), 1);
    Rig{{program}}.run({"p", "z"});
    ::_exit(1);
  }
  // The janitor, the supervisor, two fork servers, the looper and the daemon.
  std::vector<pid_t> family;
  while ((family = descendants(fuzzer)).size() < 6) std::this_thread::sleep_for(1ms);
  ::kill(fuzzer, SIGKILL);
  ::waitpid(fuzzer, nullptr, 0);
  // A process that has ended, reaped or not, has no working directory.
  const auto runs = [](pid_t id) {
    std::error_code ignored;
    return std::filesystem::exists("/proc/" + std::to_string(id) + "/cwd", ignored);
  };
  for (auto waited = 0ms; waited < kAmple && std::any_of(family.begin(), family.end(), runs); waited += 1ms) {
    std::this_thread::sleep_for(1ms);
  }
  EXPECT_EQ(std::count_if(family.begin(), family.end(), runs), 0);
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST(Executor, StopsABatchWhenAsked) {
  const SeenCoverage seen;
  const auto executor = make_executor({{endings()}, {}, {}, {}}, seen, {.keep_going = [] { return false; }});
  Batch batch;
  for (const char* input : {"z", "x"}) batch.add(as_bytes(input));
  executor->run(batch, Detail::kNovelty, 1h);
  EXPECT_TRUE(batch.results().empty());
}

TEST(Executor, FindsWhereACrashHappened) {
  for (const std::string& program :
       {endings(), build_target("endings.c", {"-O1"}, {{"AFL_USE_ASAN", "1"}}).string()}) {
    Rig rig{{program}};
    const auto site = [&](const char* input) {
      const std::vector<StackFrame> stack = rig.executor->inspector()->crash_stack(as_bytes(input), kAmple);
      const auto own =
          std::find_if(stack.begin(), stack.end(), [](const auto& frame) { return frame.instrumented; });
      return own != stack.end() ? own->address : 0;
    };
    const std::set<std::uint64_t> sites{site("x"), site("d1"), site("d2"), site("c"), site("s"), site("a")};
    EXPECT_EQ(sites.size(), 5U) << program;
    EXPECT_EQ(site("x"), 0U);
  }
}

TEST(Executor, SpawnsAProgramThatCannotBeForked) {
  for (const auto& [habit, reason] : {std::pair{"thread", "starts threads"}, {"read", "reads its input"}}) {
    Rig rig{{start_up(), habit}};
    EXPECT_EQ(rig.endings({"x", "!", "x"}), "ok 6 ok");
    EXPECT_EQ(rig.executor->mode(), ExecMode::kSpawn);
    EXPECT_THAT(rig.notices, HasSubstr(reason));
  }
}

TEST(Executor, SaysWhyAProgramCannotBeFuzzed) {
  const auto refusal_of = [](std::vector<std::string> command) {
    return refusal({std::move(command), {}, {}, {}});
  };
  EXPECT_THAT(refusal_of({"./no-such-program"}), HasSubstr("no such file"));
  EXPECT_THAT(refusal_of({"no-such-program"}), HasSubstr("PATH"));
  EXPECT_THAT(refusal_of({"/"}), HasSubstr("not an executable file"));
  EXPECT_THAT(refusal_of({"true"}), HasSubstr("CC=afl-cc"));
  EXPECT_THAT(refusal_of({source_path(".ci/run")}), HasSubstr("is a script"));
  EXPECT_THAT(refusal_of({start_up(), "fail"}), HasSubstr("It said: 'no \\x1b[31mlicence'"));
  const std::string sanitised = build_target("endings.c", {"-O1"}, {{"AFL_USE_ASAN", "1"}});
  EXPECT_THAT(refusal({{sanitised}, {}, 50U << 20, {}}), HasSubstr("-m none"));
}

TEST(Harness, RunsInEveryMode) {
  for (const std::optional<ExecMode> mode :
       {std::optional<ExecMode>{}, {ExecMode::kRewind}, {ExecMode::kFork}, {ExecMode::kSpawn}}) {
    Rig rig{{harness()}, mode};
    EXPECT_EQ(rig.executor->mode(), mode.value_or(ExecMode::kPersistent));
    EXPECT_EQ(rig.endings({"x", "!", "", "e", "h", "!"}, 200ms), "ok 6 ok 6 timeout 6");
    EXPECT_EQ(rig.endings({"A", "B", "C"}), mode ? "ok ok ok" : "ok ok 6");
    EXPECT_THAT(rig.trace("r"), IsEmpty()) << "a rejected input has no coverage";
    const RunResult observed = rig.run({"x", "x"})[1];
    EXPECT_EQ(rig.executor->confirm(as_bytes("x"), observed, kAmple)->path_hash, observed.path_hash);
  }
}

TEST(Harness, GivesTheFewestInputsThatRepeatACrash) {
  Rig rig{{harness()}};
  std::vector<std::string> inputs(1500, "x");
  inputs[700] = "A";
  rig.run(inputs);
  inputs[700] = "B";
  inputs[1200] = "C";
  ASSERT_EQ(rig.run(inputs)[1200].outcome, Outcome::kCrash);
  EXPECT_EQ(rig.executor->confirm(as_bytes("C"), {}, kAmple)->outcome, Outcome::kOk);
  EXPECT_THAT(rig.executor->harness()->crash_sequence(1200, kAmple),
              ElementsAre(Bytes{'A'}, Bytes{'B'}, Bytes{'C'}));
  EXPECT_THAT(rig.executor->harness()->crash_sequence(0, kAmple), IsEmpty());
}

TEST(Harness, RemembersBatchesBuiltInItsOwnRoomAmongOthers) {
  Rig rig{{harness()}};
  Harness& lender = *rig.executor->harness();
  Batch borrower;
  const auto run_in_place = [&](const std::vector<std::string>& inputs, const std::string& meanwhile = "") {
    borrower.clear();
    const std::uint8_t* const own = borrower.next_input().data();
    lender.lend_room(borrower);
    EXPECT_NE(borrower.next_input().data(), own);
    for (const std::string& input : inputs) borrower.add(as_bytes(input));
    if (!meanwhile.empty()) rig.run({"x", meanwhile});
    rig.executor->run(borrower, Detail::kNovelty, kAmple);
    return borrower.results().back().outcome;
  };
  // The room fills up once.
  for (int round = 0; round < 40; ++round)
    ASSERT_EQ(run_in_place({std::string(wire::kMaxInputSize, 'x')}), Outcome::kOk);
  ASSERT_EQ(run_in_place({"xx", "A", "x"}), Outcome::kOk);
  ASSERT_EQ(run_in_place({"", "xxx", "C"}, "B"), Outcome::kCrash);
  EXPECT_THAT(lender.crash_sequence(2, kAmple), ElementsAre(Bytes{'A'}, Bytes{'B'}, Bytes{'C'}));
}

TEST(Harness, ShowsAOneByteOverReadToAddressSanitizer) {
  for (const std::string program : {build_target("stateful_harness.c", {"-O1", "-fsanitize=fuzzer,address"}),
                                    build_target("loop.c", {"-O1", "-DSHARED", "-fsanitize=address"})}) {
    EXPECT_EQ(Rig{{program}}.endings({"a longer input", "o", "x", "o2345678"}), "ok 6 ok 6") << program;
  }
}

TEST(Harness, LendsItsCustomMutator) {
  Rig rig{{harness()}};
  ASSERT_TRUE(rig.executor->harness()->has_mutator());
  for (const char* input : {"first", "!", "third"}) rig.batch.add(as_bytes(input));
  rig.executor->harness()->mutate(rig.batch, {.seed = 1});
  ASSERT_EQ(rig.batch.size(), 3U);
  EXPECT_EQ(rig.batch.input(0).back(), '$');
  EXPECT_EQ(as_text(rig.batch.input(1)), "!");
  EXPECT_EQ(rig.batch.input(2).back(), '$');
  EXPECT_EQ(rig.trace("x"), Rig{{harness()}}.trace("x"));
  EXPECT_THAT(rig.notices, HasSubstr("crashed with signal 6 (Aborted) on a queue entry of 1 bytes: '!'"));
  EXPECT_TRUE(rig.executor->harness()->has_mutator());
  EXPECT_THAT(Rig({harness()}, ExecMode::kFork).notices, HasSubstr("only in persistent mode"));
}

TEST(Harness, NamesAMutatorsFailureOnceAndGivesUpOnOneThatKeepsFailing) {
  Rig rig{{harness()}};
  for (int round = 0; round < 20 && rig.executor->harness()->has_mutator(); ++round) {
    rig.batch.clear();
    while (rig.batch.size() < 100) rig.batch.add(as_bytes("exit"));
    rig.executor->harness()->mutate(rig.batch, {.seed = 1});
    EXPECT_TRUE(round > 0 || rig.executor->harness()->has_mutator()) << "one entry is not enough to tell";
  }
  EXPECT_FALSE(rig.executor->harness()->has_mutator());
  EXPECT_THAT(rig.notices, ::testing::AllOf(HasSubstr("exited with status 7"), HasSubstr("no longer used")));
  EXPECT_EQ(std::ranges::count(rig.notices, '\n'), 2);

  Rig hanging{{harness()}};
  hanging.batch.add(as_bytes("hang"));
  hanging.executor->harness()->mutate(hanging.batch, {.seed = 1});
  EXPECT_THAT(hanging.notices, HasSubstr("hung on a queue entry"));
}

TEST(Harness, AloneTakesALoopCountAndKeepsItsSanitizersReport) {
  const TemporaryDirectory folder;
  EXPECT_EQ(run({{harness(), "2147483647"}, folder.path(), {}, "print"}).out, "print\n");
  write_text(folder.path() / "12", "print twelve");
  EXPECT_EQ(run({{harness(), "12"}, folder.path()}).out, "print twelve\n");
  EXPECT_EQ(run({{harness(), "12", "13"}, folder.path()}).status, 1);
  const std::string sanitised = build_target("stateful_harness.c", {"-O1", "-fsanitize=fuzzer,address"});
  const Finished silenced = run({{sanitised},
                                 folder.path(),
                                 {{"AFL_DRIVER_CLOSE_FD_MASK", "3"}, {"ASAN_OPTIONS", "symbolize=0"}},
                                 "o"});
  EXPECT_THAT(silenced.err, HasSubstr("heap-buffer-overflow"));
  EXPECT_THAT(silenced.err, ::testing::Not(HasSubstr("Running")));
}

TEST(Harness, AloneReplaysFilesFoldersAndStdin) {
  const TemporaryDirectory folder;
  write_text(folder.path() / "one", "print one");
  for (const std::string name : {"A", "B", "C"}) write_text(folder.path() / "sequence" / name, name);
  const Finished replay = run({{harness(), "-runs=1", "one", "-"}, folder.path(), {}, "print two"});
  EXPECT_EQ(replay.status, 0);
  EXPECT_EQ(replay.out, "print one\nprint two\n");
  EXPECT_EQ(run({{harness(), "sequence"}, folder.path()}).status, 128 + SIGABRT);
  const Finished redirected =
      run({{harness(), "one"},
           folder.path(),
           {{"AFL_DRIVER_CLOSE_FD_MASK", "1"}, {"AFL_DRIVER_STDERR_DUPLICATE_FILENAME", "log"}}});
  EXPECT_EQ(redirected.output(), "");
  EXPECT_THAT(read_text(folder.path() / "log"), HasSubstr("Running one"));
  const Finished missing = run({{harness(), "absent"}, folder.path()});
  EXPECT_EQ(missing.status, 1);
  EXPECT_THAT(missing.err, HasSubstr("Cannot open 'absent'"));
}

TEST(Loop, GoesRoundItsLimitInEachProcessAndOnceAlone) {
  for (const char* delivery : {"-DSHARED", "-DFROM_STDIN"}) {
    const std::string program = build_target("loop.c", {"-O1", delivery});
    Rig rig{{program}};
    EXPECT_EQ(rig.executor->mode(), ExecMode::kPersistent);
    std::vector<std::string> inputs(45, "x");
    inputs[23] = "!";
    const std::span<const RunResult> results = rig.run(inputs);
    ASSERT_EQ(results.size(), inputs.size());
    for (std::size_t index = 0; index < results.size(); ++index) {
      EXPECT_EQ(results[index].path_hash == results[0].path_hash, index != 23) << index;
      EXPECT_EQ(results[index].outcome, index == 23 ? Outcome::kCrash : Outcome::kOk) << index;
    }
    EXPECT_EQ(Rig({program}, ExecMode::kRewind).endings({"x", "!", "x"}), "ok 6 ok");
    EXPECT_EQ(run({{program}, {}, {}, "x"}).status, 0);
    EXPECT_EQ(run({{program}, {}, {}, "!"}).status, 128 + SIGABRT);
  }
}

std::uint8_t afl_bucket(unsigned count) {
  constexpr unsigned kLowestCounts[] = {1, 2, 3, 4, 8, 16, 32, 128};
  const auto reached = std::count_if(std::begin(kLowestCounts), std::end(kLowestCounts),
                                     [count](unsigned lowest) { return count >= lowest; });
  return static_cast<std::uint8_t>(1U << reached >> 1);
}

class Harvest : public ::testing::TestWithParam<wire::Simd> {};

TEST_P(Harvest, AgreesWithAflsBuckets) {
  if (GetParam() > wire::best_simd()) GTEST_SKIP() << "This processor lacks these vector instructions.";
  constexpr std::uint32_t kEdges = 640;
  const std::unique_ptr<wire::Harvest> harvest{new wire::Harvest};
  std::map<std::uint32_t, std::vector<Hit>> traces_by_hash;
  Rng rng{4};
  for (int round = 0; round < 2000; ++round) {
    alignas(64) std::uint8_t counters[kEdges] = {};
    alignas(64) std::uint8_t seen[kEdges] = {};
    for (auto hits = rng.below(round % 2 == 0 ? 4 : 200); hits > 0; --hits) {
      counters[rng.below(kEdges)] = static_cast<std::uint8_t>(rng.below(256) >> rng.below(8));
    }
    std::vector<Hit> expected;
    std::uint64_t sum = 0;
    for (std::uint32_t edge = 0; edge < kEdges; ++edge) {
      seen[edge] = afl_bucket(counters[edge]);
      sum += counters[edge];
      if (counters[edge] != 0) expected.push_back(make_hit(edge, seen[edge]));
    }
    const bool novel = !expected.empty() && rng.below(2) == 0;
    if (novel) seen[edge_of(expected[rng.below(static_cast<std::uint32_t>(expected.size()))])] ^= 0xff;

    wire::harvest(GetParam(), counters, seen, {wire::blocks_for(kEdges)}, *harvest);
    std::vector<Hit> trace(kEdges);
    trace.resize(wire::write_trace(*harvest, trace.data()));
    ASSERT_EQ(trace, expected);
    ASSERT_EQ(harvest->novel, novel);
    ASSERT_EQ(harvest->hits, sum);
    ASSERT_EQ(std::count(counters, counters + kEdges, 0), kEdges);
    ASSERT_EQ(traces_by_hash.emplace(wire::path_hash(*harvest), trace).first->second, trace);
  }
}

INSTANTIATE_TEST_SUITE_P(Map, Harvest,
                         ::testing::Values(wire::Simd::kPortable, wire::Simd::kAvx2, wire::Simd::kAvx512));

// A call to memcpy, say, would wake a sanitizer and overwrite the program's vector registers.
TEST(Runtime, NeedsOnlyAFewFunctionsOfLibc) {
  const auto runtime = std::filesystem::path{tool("afl-cc")}.parent_path() / "../lib/beagle/beagle-rt.o";
  std::istringstream symbols{run({{"nm", "--undefined-only", runtime}}).out};
  std::vector<std::string> needed;
  for (std::string kind, name; symbols >> kind >> name;) {
    if (kind == "U" && name != "_GLOBAL_OFFSET_TABLE_") needed.push_back(name);
  }
  EXPECT_THAT(needed, ::testing::UnorderedElementsAre(
                          "__errno_location", "_exit", "pthread_atfork", "dl_iterate_phdr", "fork", "getenv",
                          "sigaction", "exit", "__environ", "stdin", "__fpurge", "fflush", "clearerr"));
}

}  // namespace
}  // namespace beagle::test
