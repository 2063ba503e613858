#include <gmock/gmock.h>

#include <csignal>
#include <iterator>
#include <sstream>
#include <thread>

#include "base/files.h"
#include "base/rng.h"
#include "engine/execution/native/rewind_judge.h"
#include "tests/execution/rig.h"
#include "tests/support/commands.h"
#include "tests/support/other_libc.h"

namespace beagle::test {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;
using ::testing::Optional;

std::string awkward() { return build_target("awkward.c", {"-O1", "-pthread", "-lm"}); }

/// Of all the target's processes together.
struct Footprint {
  long processes = 0;
  long descriptors = 0;
  long private_kb = 0;
  long address_space_kb = 0;
  long page_faults = 0;
};

Footprint footprint() {
  Footprint sum;
  for (const pid_t id : descendants()) {
    const std::filesystem::path folder = "/proc/" + std::to_string(id);
    const std::string status = read_text(folder / "status");
    if (status.find("afl-supervisor") != std::string::npos) continue;
    ++sum.processes;
    sum.descriptors += std::distance(std::filesystem::directory_iterator{folder / "fd"}, {});
    sum.private_kb += std::stol(status.substr(status.find("RssAnon:") + 8));
    sum.address_space_kb += std::stol(status.substr(status.find("VmSize:") + 7));
    const std::string figures = read_text(folder / "stat");
    std::istringstream after_name{figures.substr(figures.rfind(')') + 1)};
    sum.page_faults += std::stol(*std::next(std::istream_iterator<std::string>{after_name}, 7));
  }
  return sum;
}

/// Runs random inputs, one in 500 of them the planted bug. Those must crash and no other may.
void expect_only_planted_crashes(Rig& rig, int runs, int signal, Rng& rng) {
  constexpr int kBatchSize = 500;
  for (int done = 0; done < runs; done += kBatchSize) {
    std::vector<std::string> inputs(kBatchSize);
    for (std::string& input : inputs) {
      input.resize(4 + rng.below(8), 'x');
      input[3] = static_cast<char>(rng.below(256));
    }
    const std::size_t planted = rng.below(kBatchSize);
    inputs[planted].replace(0, 3, "BUG");
    const std::span<const RunResult> results = rig.run(inputs, Detail::kNovelty);
    ASSERT_EQ(results.size(), inputs.size());
    for (std::size_t index = 0; index < results.size(); ++index) {
      if (results[index].outcome == Outcome::kOk && index != planted) continue;
      ASSERT_EQ(index, planted) << "false crash after " << done << " runs, signal " << +results[index].signal;
      ASSERT_EQ(results[index].signal, signal);
    }
    for (const RunResult& result : results) {
      if (result.novel) rig.seen.add(result.trace);
    }
  }
}

void expect_sound_for_100000_runs(Rig& rig, int signal = SIGSEGV, std::uint64_t most_abandoned = 0) {
  Rng rng{1};
  expect_only_planted_crashes(rig, 10'000, signal, rng);
  const Footprint before = footprint();
  expect_only_planted_crashes(rig, 90'000, signal, rng);
  const Footprint after = footprint();
  EXPECT_EQ(rig.executor->mode(), ExecMode::kRewind) << rig.notices;
  EXPECT_LE(rig.executor->rewind_losses().abandoned_runs, most_abandoned);
  EXPECT_EQ(rig.notices, "");
  EXPECT_EQ(after.processes, before.processes);
  EXPECT_EQ(after.descriptors, before.descriptors);
  // Even three bytes a run would show.
  EXPECT_LE(after.private_kb, before.private_kb + 256);
  EXPECT_LE(after.address_space_kb, before.address_space_kb + 256);
}

class Habit : public ::testing::TestWithParam<const char*> {};

TEST_P(Habit, GivesNoFalseCrashMissesNoneAndLeaksNothing) {
  const std::string habit = GetParam();
  Rig rig{{awkward(), habit, "@@"}};
  // These do what cannot be undone in one run of 256.
  const bool needs_processes = habit == "rare_child" || habit == "survive_fault";
  expect_sound_for_100000_runs(rig, SIGSEGV, needs_processes ? 500 : 0);
}

INSTANTIATE_TEST_SUITE_P(Rewind, Habit,
                         ::testing::Values("counter", "leak_memory", "leak_descriptors", "inherited_offset",
                                           "options", "locale", "local_time", "exit_handler", "environment",
                                           "folder", "rounding", "timer", "handlers", "survive_fault",
                                           "rare_thread", "ask_if_ready", "rare_child", "quick_exit_call",
                                           "close_output", "map_input", "rewrite_input", "delete_input",
                                           "large_state"),
                         [](const auto& test) { return test.param; });

TEST(Rewind, CopesWithExceptionsAndStreams) {
  Rig rig{{build_target("awkward_streams.cc", {"-O1"})}};
  expect_sound_for_100000_runs(rig, SIGABRT);
}

TEST(Rewind, WorksOnStdinOnANamedFileAndInAStaticProgram) {
  const TemporaryDirectory folder;
  const std::filesystem::path link = folder.path() / "another name";
  std::filesystem::create_symlink("input", link);
  const std::string fixed = build_target("awkward.c", {"-O1", "-static", "-pthread", "-lm"});
  for (const TargetOptions& options : std::vector<TargetOptions>{
           {{awkward(), "leak_descriptors"}, {}, {}, {}},
           {{awkward(), "map_input"}, {}, {}, {}},
           {{awkward(), "counter", link}, folder.path() / "input", {}, {}},
           {{awkward(), "rewrite_input", link}, folder.path() / "input", {}, {}},
           {{fixed, "leak_memory", "@@"}, {}, {}, {}},
       }) {
    SCOPED_TRACE(options.command[1]);
    Rig rig{options};
    Rng rng{2};
    expect_only_planted_crashes(rig, 2000, SIGSEGV, rng);
    EXPECT_EQ(rig.executor->rewind_losses().abandoned_runs, 0U);
    EXPECT_EQ(rig.executor->mode(), ExecMode::kRewind) << rig.notices;
  }
}

void expect_full_speed(const std::string& program, const std::string& habit,
                       std::uint64_t traps_per_run = 0) {
  SCOPED_TRACE(habit);
  Rig rig{{program, habit, "@@"}};
  Rng rng{4};
  expect_only_planted_crashes(rig, 3000, SIGSEGV, rng);
  EXPECT_EQ(rig.executor->mode(), ExecMode::kRewind);
  EXPECT_EQ(rig.notices, "");
  EXPECT_EQ(rig.executor->rewind_losses().abandoned_runs, 0U);
  EXPECT_GT(rig.executor->rewind_losses().trapped_calls, 0U);
  EXPECT_LT(rig.executor->rewind_losses().trapped_calls, 50 + 3000 * traps_per_run);
}

TEST(Rewind, NeitherAbandonsNorKeepsTrappingOrdinaryCalls) {
  for (const char* habit :
       {"print", "own_system_calls", "close_everything", "keep_identity", "free_start_up_block"})
    expect_full_speed(awkward(), habit);
  expect_full_speed(build_target("awkward.c", {"-O1", "-static", "-pthread", "-lm"}), "print");
}

TEST(Rewind, WorksWhereSeccompTakesNoFlags) {
  expect_full_speed(build_target("awkward.c", {"-O0", "-DREFUSE_SECCOMP_FLAGS", "-pthread", "-lm"}),
                    "counter");
}

class NewerLibc : public ::testing::TestWithParam<const char*> {};

TEST_P(NewerLibc, IsRewoundAtFullSpeed) {
  const OtherLibc libc{GetParam()};
  if (!libc.problem.empty()) GTEST_SKIP() << libc.problem;
  const std::string program = build_target("awkward.c", {"-O1", "-pthread", "-lm", libc.link_flag});
  for (const char* habit :
       {"print", "leak_memory", "leak_descriptors", "local_time", "handlers", "map_input"})
    expect_full_speed(program, habit);
  expect_full_speed(program, "random_bytes", 1);  // The vDSO's generator asks the kernel for its key.
}

INSTANTIATE_TEST_SUITE_P(Rewind, NewerLibc, ::testing::Values("trixie", "sid"),
                         [](const auto& test) { return test.param; });

TEST(Rewind, NamesOnceTheCallThatCostsItsSpeed) {
  for (const auto& [habit, words] : {std::pair{"odd_request", "system call ioctl (request 0x7a7a)"},
                                     std::pair{"unpatchable_calls", "cost a signal, most often getppid"}}) {
    Rig rig{{awkward(), habit, "@@"}};
    Rng rng{5};
    expect_only_planted_crashes(rig, 3000, SIGSEGV, rng);
    EXPECT_EQ(rig.executor->mode(), ExecMode::kRewind);
    EXPECT_THAT(rig.notices, HasSubstr(words));
    EXPECT_EQ(std::ranges::count(rig.notices, '\n'), 1);
  }
}

TEST(Rewind, GivesWayToForkForAProgramThatDropsPrivileges) {
  if (::getuid() != 0) GTEST_SKIP() << "Only root has privileges to drop.";
  Rig rig{{awkward(), "drop_identity", "@@"}};
  Rng rng{6};
  expect_only_planted_crashes(rig, 500, SIGSEGV, rng);
  EXPECT_THAT(rig.notices, HasSubstr("changes its user or group with setuid"));
}

struct Comparisons {
  int crashes = 0;
  std::uint64_t abandoned = 0;
};

/// Holds each of 1,500 random series of calls against a fresh process of the same server, in the last of
/// `times` runs in a row.
Comparisons compare_with_fork(std::vector<std::string> arguments, std::size_t times = 1) {
  arguments.insert(arguments.begin(), build_target("awkward_calls.c", {"-O0", "-ldl"}));
  Rig rig{arguments};
  Rng rng{7};
  Comparisons found;
  for (int round = 0; round < 1500 && !::testing::Test::HasFailure(); ++round) {
    std::string input(4 * (1 + rng.below(10)), 0);
    for (char& byte : input) byte = static_cast<char>(rng.below(256));
    const RunResult rewound = rig.run(std::vector(times, input)).back();
    const RunResult fresh = rig.executor->confirm(as_bytes(input), {}, kAmple).value_or(RunResult{});
    EXPECT_EQ(std::tuple(rewound.outcome, +rewound.signal, rewound.path_hash),
              std::tuple(fresh.outcome, +fresh.signal, fresh.path_hash))
        << "round " << round << ": "
        << ::testing::PrintToString(std::vector<int>(input.begin(), input.end()));
    found.crashes += fresh.outcome == Outcome::kCrash ? 1 : 0;
  }
  EXPECT_EQ(rig.executor->mode(), ExecMode::kRewind) << rig.notices;
  found.abandoned = rig.executor->rewind_losses().abandoned_runs;
  return found;
}

TEST(Rewind, AgreesWithForkOnRandomCallsOnMemory) {
  const Comparisons found = compare_with_fork({"memory"});
  EXPECT_GT(found.crashes, 150);
  EXPECT_LT(found.abandoned, 150U);
}

TEST(Rewind, AgreesWithForkOnRandomCallsOnLibrariesAndMappedFiles) {
  const Comparisons found = compare_with_fork({"files"}, 2);
  EXPECT_GT(found.crashes, 100);
  EXPECT_LT(found.abandoned, 50U);
}

TEST(Rewind, KeepsThePagesOfWhatEveryRunLoads) {
  Rig rig{{awkward(), "load_modules", "@@"}};
  Rng rng{8};
  expect_only_planted_crashes(rig, 500, SIGSEGV, rng);
  const Footprint before = footprint();
  expect_only_planted_crashes(rig, 2000, SIGSEGV, rng);
  const Footprint after = footprint();
  EXPECT_LT(after.page_faults, before.page_faults + 2000);
  EXPECT_EQ(after.address_space_kb, before.address_space_kb);
  EXPECT_EQ(rig.executor->rewind_losses().abandoned_runs, 0U);
}

TEST(Rewind, LoadsALibraryAfreshOnceItHasBeenReplaced) {
  const TemporaryDirectory folder;
  const std::filesystem::path library = folder.path() / "library.so", other = folder.path() / "other.so";
  std::filesystem::copy_file(build_target("reloaded.c", {"-shared", "-fPIC", "-DACT=getpid"}), library);
  std::filesystem::copy_file(build_target("reloaded.c", {"-shared", "-fPIC", "-DACT=abort"}), other);
  Rig rig{{build_target("reloaded.c", {"-ldl"}), library}};
  std::this_thread::sleep_for(2s);  // Newer files are never kept.
  EXPECT_EQ(rig.endings({"a", "a", "a"}), "ok ok ok");
  std::filesystem::rename(other, library);
  std::this_thread::sleep_for(2s);
  EXPECT_EQ(rig.endings({"a", "a"}), "6 6");
}

TEST(Rewind, AgreesWithForkOnRandomCallsOnDescriptors) {
  EXPECT_LT(compare_with_fork({"descriptors"}).abandoned, 450U);
  EXPECT_LT(compare_with_fork({"descriptors", "24"}).abandoned, 450U);
}

TEST(SystemCall, HasANameWhateverItsNumber) {
  EXPECT_EQ(SystemCall{0}.name(), "read");
  EXPECT_EQ(SystemCall{334}.name(), "rseq");
  EXPECT_EQ(SystemCall{436}.name(), "close_range");
  EXPECT_EQ(SystemCall{400}.name(), "number 400");
  EXPECT_EQ(SystemCall{-5}.name(), "number -5");
}

TEST(Rewind, ChargesAnInputThatItCannotUndoForTheProcesses) {
  Rig rig{{awkward(), "rare_child", "@@"}};
  const std::span<const RunResult> results = rig.run({"xxxx", {"xxx\0", 4}, "xxxx"}, Detail::kNovelty);
  ASSERT_EQ(results.size(), 3U);
  EXPECT_LT(results[0].cost, 1000U);
  EXPECT_GT(results[1].cost, kProcessCost);
  EXPECT_EQ(results[2].cost, results[0].cost);
}

TEST(Rewind, GivesWayToForkForChildren) {
  Rig rig{{awkward(), "child", "@@"}};
  Rng rng{3};
  expect_only_planted_crashes(rig, 500, SIGSEGV, rng);
  EXPECT_EQ(rig.executor->mode(), ExecMode::kFork);
  EXPECT_THAT(rig.notices,
              HasSubstr("in fork mode, which is slower, because it starts threads or processes.\n"));
  EXPECT_EQ(std::count(rig.notices.begin(), rig.notices.end(), '\n'), 1);
}

TEST(Rewind, ThreadsTakeTurns) {
  for (const char* habit : {"thread", "pool", "timed_wait"}) {
    SCOPED_TRACE(habit);
    Rig rig{{awkward(), habit, "@@"}};
    Rng rng{3};
    expect_only_planted_crashes(rig, 1000, SIGSEGV, rng);
    const Footprint before = footprint();
    expect_only_planted_crashes(rig, 1000, SIGSEGV, rng);
    EXPECT_EQ(footprint().address_space_kb, before.address_space_kb);
    EXPECT_EQ(rig.executor->rewind_losses().abandoned_runs, 0U);
    EXPECT_EQ(rig.notices, "");
  }
}

TEST(Rewind, GivesWayToForkForThreadsThatSpin) {
  Rig rig{{awkward(), "spin", "@@"}};
  EXPECT_EQ(rig.endings({"xxxx", "xxxx", "xxxx", "BUGx"}, std::chrono::milliseconds{100}), "ok ok ok 11");
  EXPECT_THAT(rig.notices, HasSubstr("because its threads wait for each other by spinning"));
}

TEST(Rewind, WhatWasLearntOrBegunBeforeTheInputIsNotStale) {
  const std::string program = build_target("early_habits.c", {"-O1", "-pthread"});
  EXPECT_EQ((Rig{{program, "lstat", "@@"}}).endings({"a", "abc", "ab"}), "ok ok ok");
  EXPECT_THAT((Rig{{program, "watchdog", "@@"}}).endings(std::vector<std::string>(100, "a")),
              testing::Not(HasSubstr("6")));
}

TEST(Rewind, WhatComesBetweenOpeningTheInputAndReadingItRunsOnce) {
  // That takes twice the timeout.
  Rig rig{{awkward(), "counter", "@@", "slowly"}};
  EXPECT_EQ(rig.endings({"xxxx", "BUGx", "xxxx"}, std::chrono::milliseconds{100}), "ok 11 ok");
}

TEST(Rewind, GivesWayToForkWhenAuditsShowADifference) {
  const TemporaryDirectory folder;
  Rig rig{{build_target("start_up.c", {"-O1", "-pthread"}), "remember", folder.path() / "ids"}};
  for (int round = 0; round < 20; ++round) rig.run(std::vector<std::string>(10, "x"));
  EXPECT_EQ(rig.executor->mode(), ExecMode::kFork);
  EXPECT_THAT(rig.notices, HasSubstr("behaves differently when rewound"));
}

TEST(Rewind, GoesOnForAProgramThatReadsAnUninitialisedVariableOrTossesACoin) {
  for (const char* habit : {"garbage", "toss"}) {
    Rig rig{{build_target("start_up.c", {"-O1", "-pthread"}), habit}};
    for (int round = 0; round < 200; ++round) {
      const std::vector<Hit> trace = rig.trace("x");
      ASSERT_TRUE(rig.executor->confirm(as_bytes("x"), {.trace = trace}, kAmple));
    }
    EXPECT_EQ(rig.executor->mode(), ExecMode::kRewind) << habit << rig.notices;
  }
}

TEST(Rewind, RunsEveryInputUnderAddressSanitizer) {
  Rig rig{{build_target("endings.c", {"-O1"}, {{"AFL_USE_ASAN", "1"}})}};
  const std::vector<Hit> within_bounds = rig.trace("o\x63");
  rig.seen.add(within_bounds);
  for (int round = 0; round < 5; ++round) {
    rig.run(std::vector<std::string>(100, "o\x01"));
    ASSERT_EQ(rig.endings({"o\x63", "o\x64", {'f', 0}, "f\x01", "m\x01", "o\x63"}), "ok 6 ok 6 ok ok");
  }
  EXPECT_EQ(rig.executor->mode(), ExecMode::kRewind) << rig.notices;
  EXPECT_EQ(rig.trace("o\x63"), within_bounds);
}

TEST(RewindJudge, ForgivesARareDifferenceButNotACommonOne) {
  RewindJudge judge;
  for (int check = 0; check < 1000; ++check) judge.compared(check % 25 != 24);
  EXPECT_EQ(judge.objection(), std::nullopt);
  for (int check = 0; check < 20; ++check) judge.compared(false);
  EXPECT_THAT(judge.objection(), Optional(HasSubstr("behaves differently")));
}

TEST(RewindJudge, ObjectsOnlyWhenRewindingKeepsBeingSlower) {
  RewindJudge judge;
  for (int audit = 0; audit < 100; ++audit) judge.timed(audit % 4 == 3 ? 1ms : 9ms, 2ms);
  EXPECT_EQ(judge.objection(), std::nullopt);
  for (int audit = 0; audit < 8; ++audit) judge.timed(9ms, 2ms);
  EXPECT_THAT(judge.objection(), Optional(HasSubstr("slower")));
}

}  // namespace
}  // namespace beagle::test
