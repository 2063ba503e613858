#include <gmock/gmock.h>

#include <csignal>
#include <iterator>

#include "base/files.h"
#include "base/rng.h"
#include "engine/execution/rewind_judge.h"
#include "tests/execution/rig.h"
#include "tests/support/commands.h"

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

void expect_sound_for_100000_runs(Rig& rig, int signal = SIGSEGV) {
  Rng rng{1};
  expect_only_planted_crashes(rig, 10'000, signal, rng);
  const Footprint before = footprint();
  expect_only_planted_crashes(rig, 90'000, signal, rng);
  const Footprint after = footprint();
  EXPECT_EQ(rig.executor->mode(), ExecMode::kRewind) << rig.notices;
  EXPECT_EQ(after.processes, before.processes);
  EXPECT_EQ(after.descriptors, before.descriptors);
  // Even three bytes a run would show.
  EXPECT_LE(after.private_kb, before.private_kb + 256);
  EXPECT_LE(after.address_space_kb, before.address_space_kb + 256);
}

class Habit : public ::testing::TestWithParam<const char*> {};

TEST_P(Habit, GivesNoFalseCrashMissesNoneAndLeaksNothing) {
  Rig rig{{awkward(), GetParam(), "@@"}};
  expect_sound_for_100000_runs(rig);
}

INSTANTIATE_TEST_SUITE_P(Rewind, Habit,
                         ::testing::Values("counter", "leak_memory", "leak_descriptors", "inherited_offset",
                                           "options", "locale", "local_time", "exit_handler", "environment",
                                           "folder", "rounding", "timer", "handlers", "survive_fault",
                                           "rare_thread", "rare_child", "quick_exit_call", "close_output",
                                           "map_input", "rewrite_input", "delete_input", "large_state"),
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
    EXPECT_EQ(rig.executor->mode(), ExecMode::kRewind) << rig.notices;
  }
}

TEST(Rewind, ChargesAnInputThatItCannotUndoForTheProcesses) {
  Rig rig{{awkward(), "rare_child", "@@"}};
  const std::span<const RunResult> results = rig.run({"xxxx", {"xxx\0", 4}, "xxxx"}, Detail::kNovelty);
  ASSERT_EQ(results.size(), 3U);
  EXPECT_LT(results[0].cost, 1000U);
  EXPECT_GT(results[1].cost, kProcessCost);
  EXPECT_EQ(results[2].cost, results[0].cost);
}

TEST(Rewind, GivesWayToForkForThreadsAndChildren) {
  for (const char* habit : {"thread", "child"}) {
    Rig rig{{awkward(), habit, "@@"}};
    Rng rng{3};
    expect_only_planted_crashes(rig, 500, SIGSEGV, rng);
    EXPECT_EQ(rig.executor->mode(), ExecMode::kFork);
    EXPECT_THAT(rig.notices,
                HasSubstr("in fork mode, which is slower, because it starts threads or processes.\n"));
    EXPECT_EQ(std::count(rig.notices.begin(), rig.notices.end(), '\n'), 1);
  }
}

TEST(Rewind, GivesWayToForkWhenAuditsShowADifference) {
  const TemporaryDirectory folder;
  Rig rig{{build_target("start_up.c", {"-O1", "-pthread"}), "remember", folder.path() / "ids"}};
  for (int round = 0; round < 20; ++round) rig.run(std::vector<std::string>(10, "x"));
  EXPECT_EQ(rig.executor->mode(), ExecMode::kFork);
  EXPECT_THAT(rig.notices, HasSubstr("behaves differently when rewound"));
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
