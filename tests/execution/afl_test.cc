// Beagle and AFL++ on each other's targets, with Debian's own afl++ as the other side.

#include <gmock/gmock.h>

#include "base/error.h"
#include "base/files.h"
#include "tests/execution/rig.h"
#include "tests/support/commands.h"

namespace beagle::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

struct Program {
  const char* name;
  const char* source;
  const char* flag;
  ExecMode mode;
};

constexpr Program kPrograms[] = {
    {"plain", "start_up.c", "-pthread", ExecMode::kFork},
    {"persistent", "loop.c", "-DFROM_STDIN", ExecMode::kPersistent},
    {"shared_input", "loop.c", "-DSHARED", ExecMode::kPersistent},
    {"harness", "stateful_harness.c", "-fsanitize=fuzzer", ExecMode::kPersistent},
};

std::string compile(const std::string& compiler, const std::string& source, const std::string& flag,
                    const fs::path& folder) {
  const fs::path program = folder / "target";
  const Finished build = run({{compiler, "-O1", flag, source_path("tests/targets") / source, "-o", program}});
  EXPECT_EQ(build.status, 0) << build.output();
  return program;
}

class WithAflPlusPlus : public ::testing::TestWithParam<Program> {
 protected:
  void SetUp() override {
    if (!fs::exists("/usr/bin/afl-clang-fast")) GTEST_SKIP() << "Debian's afl++ package is not installed.";
    write_text(folder_.path() / "seeds/one", "x");
  }

  /// Both programs abort on '!', so a campaign that really runs them soon saves that.
  void expect_crash_found(const std::string& fuzzer, const std::string& target, const fs::path& crashes) {
    const Finished campaign =
        run({{fuzzer, "-i", "seeds", "-o", "out", "-s", "1", "-t", "200", "-E", "20000", "--", target},
             folder_.path(),
             {{"AFL_BENCH_UNTIL_CRASH", "1"},
              {"AFL_NO_AFFINITY", "1"},
              {"AFL_SKIP_CPUFREQ", "1"},
              {"AFL_IGNORE_UNKNOWN_ENVS", "1"},
              {"AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES", "1"}}});
    ASSERT_EQ(campaign.status, 0) << campaign.output();
    int saved = 0;
    for (const fs::path& file : fs::directory_iterator{folder_.path() / crashes}) {
      if (!file.filename().string().starts_with("id:")) continue;
      ++saved;
      EXPECT_THAT(read_text(file).substr(0, 1), ::testing::AnyOf("!", "C", "e"));
    }
    EXPECT_GE(saved, 1) << campaign.output();
  }

  TemporaryDirectory folder_;
};

TEST_P(WithAflPlusPlus, WeDriveItsTarget) {
  const std::string target =
      compile("/usr/bin/afl-clang-fast", GetParam().source, GetParam().flag, folder_.path());
  Rig rig{{target}};
  EXPECT_EQ(rig.executor->mode(), GetParam().mode);
  EXPECT_THAT(rig.notices, HasSubstr("built by another fuzzer's compiler"));
  EXPECT_LT(rig.executor->edge_count(), 1000U) << "the announced size";
  for (int round = 0; round < 3; ++round) {
    EXPECT_EQ(rig.endings({"x", "!", "x", "x", "!", "!"}), "ok 6 ok ok 6 6");
    EXPECT_EQ(rig.executor->confirm(as_bytes("x"), {}, kAmple)->outcome, Outcome::kOk);
    EXPECT_EQ(rig.run(std::vector<std::string>(25, "x")).back().outcome, Outcome::kOk);
  }
  EXPECT_NE(rig.trace("x"), rig.trace("!"));
  expect_crash_found(tool("afl-fuzz"), target, "out/crashes");
}

TEST_P(WithAflPlusPlus, ItDrivesOurs) {
  const std::string target = build_target(GetParam().source, {"-O1", GetParam().flag});
  expect_crash_found("/usr/bin/afl-fuzz", target, "out/default/crashes");
  const std::string statistics = read_text(folder_.path() / "out/default/fuzzer_stats");
  EXPECT_EQ(statistics.find("persistent") < statistics.find("command_line"),
            GetParam().mode == ExecMode::kPersistent);

  const auto map_of = [&](const std::string& input) {
    return run({{"/usr/bin/afl-showmap", "-q", "-r", "-o", "/dev/stdout", "--", target},
                folder_.path(),
                {{"AFL_IGNORE_UNKNOWN_ENVS", "1"}},
                input})
        .out;
  };
  EXPECT_THAT(map_of("x"), HasSubstr(":1\n"));
  EXPECT_EQ(map_of("x"), map_of("y"));
  EXPECT_NE(map_of("x"), map_of("!"));
}

INSTANTIATE_TEST_SUITE_P(Interop, WithAflPlusPlus, ::testing::ValuesIn(kPrograms),
                         [](const auto& test) { return test.param.name; });

TEST(Interop, SpeaksTheClassicAndTheLaterProtocol) {
  const TemporaryDirectory folder;
  const std::string target = compile("cc", "afl_protocol.c", "-w", folder.path());
  for (const auto& [protocol, size] : {std::pair{"classic", 65536U}, {"later", 100001U}}) {
    Rig rig{{target, protocol}};
    EXPECT_EQ(rig.executor->edge_count(), size);
    EXPECT_EQ(rig.endings({"x", "!", "h", "x"}, 100ms), "ok 6 timeout ok");
    EXPECT_THAT(rig.trace("a"), ElementsAre(make_hit('a', 8), make_hit(size - 1, 1)));
    EXPECT_EQ(rig.executor->raw_counts(as_bytes("b"), kAmple)->counts.at('b'), 5);
  }
  EXPECT_THAT(
      [&] {
        Rig({target, "error"});
      },
      ::testing::ThrowsMessage<UserError>(HasSubstr("shared memory (error 8)")));
}

TEST(Interop, AnInputThatKillsTheServerAtOnceCostsOnlyItsOwnRun) {
  const TemporaryDirectory folder;
  Rig rig{{compile("cc", "afl_protocol.c", "-w", folder.path()), "later"}};
  EXPECT_EQ(rig.endings({"k", "!", "k", "k", "!"}), "ok 6 ok ok 6");
  EXPECT_THAT([&] { return rig.endings(std::vector<std::string>(20, "k")); },
              ::testing::ThrowsMessage<UserError>(HasSubstr("keeps dying")));
}

TEST(Interop, LooksThroughAWrapperWhenAsked) {
  const TemporaryDirectory folder;
  const std::string theirs = compile("cc", "afl_protocol.c", "-w", folder.path());
  const std::string ours = build_target("start_up.c", {"-O1", "-pthread"});
  for (const auto& [target, mode] : {std::pair{ours, ExecMode::kRewind}, {theirs, ExecMode::kFork}}) {
    Rig rig{TargetOptions{.command = {"env", target}, .skip_binary_check = true}};
    EXPECT_EQ(rig.endings({"x", "!"}), "ok 6");
    EXPECT_EQ(rig.executor->mode(), mode);
  }
}

TEST(Interop, RunsAnUninstrumentedProgramWithItsOwnSettings) {
  Rig rig{TargetOptions{.command = {"sh", "-c", "read word; test \"$word\" != \"$BAD\" || exit 7"},
                        .instrumented = false,
                        .environment = {"BAD=two"},
                        .crash_exit_code = 7}};
  EXPECT_EQ(rig.endings({"one\n", "two\n"}), "ok 0");
  EXPECT_EQ(rig.executor->mode(), ExecMode::kSpawn);
}

}  // namespace
}  // namespace beagle::test
