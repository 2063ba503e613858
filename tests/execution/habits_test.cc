// Programs that work alone, and need something more under a fuzzer.

#include <gmock/gmock.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "engine/execution/process/input_file.h"
#include "tests/execution/rig.h"
#include "tests/support/commands.h"

namespace beagle::test {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
namespace fs = std::filesystem;

std::string plain() { return build_target("fussy.c", {"-O1", "-pthread"}); }
std::string loop() { return build_target("fussy.c", {"-O1", "-pthread", "-DLOOP"}); }
std::string harness() {
  return build_target("fussy.c", {"-O1", "-pthread", "-DHARNESS", "-fsanitize=fuzzer"});
}
std::string unresolved_library() {
  return build_target("fussy.c", {"-O1", "-DHARNESS", "-DUNRESOLVED", "-shared", "-fPIC"});
}

TargetOptions with_habit(std::vector<std::string> command, const std::string& habit, const std::string& when,
                         const std::string& file = {}) {
  return {.command = std::move(command), .environment = {"HABIT=" + habit, "WHEN=" + when, "FILE=" + file}};
}

void expect_fuzzable(const TargetOptions& options, ExecMode mode) {
  SCOPED_TRACE(::testing::PrintToString(options.command) + ::testing::PrintToString(options.environment));
  Rig rig{options};
  for (int batch = 0; batch < 2; ++batch) EXPECT_EQ(rig.endings({"x", "x", "!", "x"}), "ok ok 6 ok");
  EXPECT_EQ(rig.executor->confirm(as_bytes("!"), {}, kAmple)->outcome, Outcome::kCrash);
  EXPECT_EQ(rig.executor->mode(), mode);
  EXPECT_THAT(rig.notices, AllOf(Not(HasSubstr("without reading")), Not(HasSubstr("a new process"))));
}

TEST(Habit, ClosingEveryDescriptorCostsNoSpeed) {
  expect_fuzzable(with_habit({plain(), "@@"}, "close", "constructor"), ExecMode::kRewind);
  for (const char* when : {"constructor", "init", "run"}) {
    expect_fuzzable(with_habit({loop()}, "close", when), ExecMode::kPersistent);
    expect_fuzzable(with_habit({harness()}, "close", when), ExecMode::kPersistent);
  }
}

TEST(Habit, AThreadAtTheStartLeavesALoopPersistent) {
  for (const char* when : {"constructor", "init"}) {
    expect_fuzzable(with_habit({loop(), "@@"}, "thread", when), ExecMode::kPersistent);
    Rig rig{with_habit({harness()}, "thread", when)};
    EXPECT_EQ(rig.endings({"3", "3", "3", "3", "!"}), "ok ok 6 ok 6") << when;
    EXPECT_THAT(rig.executor->harness()->crash_sequence(2, kAmple), ::testing::SizeIs(3)) << when;
  }
}

TEST(Habit, GivingUpRootLeavesTheInputReadableAndNotWritable) {
  if (::geteuid() != 0) GTEST_SKIP() << "Only root has privileges to give up.";
  for (const char* when : {"constructor", "init", "run"}) {
    expect_fuzzable(with_habit({loop()}, "drop", when), ExecMode::kPersistent);
    expect_fuzzable(with_habit({loop(), "@@"}, "drop", when), ExecMode::kPersistent);
    EXPECT_EQ(Rig{with_habit({plain(), "@@"}, "drop", when)}.endings({"x", "!", "x", "!"}), "ok 6 ok 6");
  }
  const InputFile file{{.command = {"program"}}};
  EXPECT_EQ(fs::status(file.path()).permissions(), fs::perms{0644});
  EXPECT_EQ(fs::status(file.path().parent_path()).permissions(), fs::perms{0711});
}

TEST(Habit, AnUnresolvedSymbolThatIsNeverCalledDoesNoHarm) {
  const std::string library = unresolved_library();
  expect_fuzzable({.command = {plain()}, .environment = {"LD_PRELOAD=" + library}}, ExecMode::kRewind);
  for (const char* when : {"constructor", "init", "run"}) {
    expect_fuzzable(with_habit({plain()}, "plug-in", when, library), ExecMode::kRewind);
    expect_fuzzable(with_habit({harness()}, "plug-in", when, library), ExecMode::kPersistent);
  }
}

TEST(Habit, APlugInThatOtherCodeOpensIsBoundLazilyToo) {
  const TemporaryDirectory folder;
  write_text(folder.path() / "loader.c", R"(#include <dlfcn.h>
    #include <stdlib.h>
    int setuid(unsigned user) { return dlopen(getenv("FILE"), RTLD_LAZY) != NULL ? 0 : -1; })");
  ASSERT_EQ(run({{tool("afl-cc"), "-shared", "-fPIC", "loader.c", "-o", "loader.so"},
                 folder.path(),
                 {{"AFL_NOOPT", "1"}}})
                .status,
            0);
  TargetOptions options = with_habit({plain()}, "drop", "run", unresolved_library());
  options.environment.push_back("LD_PRELOAD=" + (folder.path() / "loader.so").string());
  Rig rig{options};
  EXPECT_EQ(rig.executor->confirm(as_bytes("x"), {}, kAmple)->outcome, Outcome::kOk);
  EXPECT_EQ(rig.endings({"x", "!"}), "ok 6");
  EXPECT_EQ(rig.notices, "");
}

TEST(Habit, APreloadedStandInForForkIsPassedOver) {
  const TemporaryDirectory folder;
  write_text(folder.path() / "stub.c", "int fork(void) { return RESULT; }");
  const std::string sanitised = build_target("fussy.c", {"-O1", "-pthread", "-fsanitize=address"});
  for (const std::string result : {"0", "-1", "1"}) {
    const fs::path stub = folder.path() / (result + ".so");
    ASSERT_EQ(run({{tool("afl-cc"), "-shared", "-fPIC", "-DRESULT=" + result, "stub.c", "-o", stub},
                   folder.path(),
                   {{"AFL_NOOPT", "1"}}})
                  .status,
              0);
    for (const std::string& program : {plain(), sanitised})
      expect_fuzzable({.command = {program}, .environment = {"LD_PRELOAD=" + stub.string()}},
                      ExecMode::kRewind);
  }
  const Rig rig{TargetOptions{.command = {plain()}, .environment = {"LD_PRELOAD=./absent.so"}}};
  EXPECT_THAT(rig.notices, HasSubstr("'./absent.so', so it is not preloaded"));
}

TEST(Habit, EveryRunGetsAWrappersStandardInput) {
  const TemporaryDirectory folder;
  const std::string command = folder.path() / "command";
  write_text(command, "go\n");
  const auto wrapped = [&](const char* script, std::optional<ExecMode> mode = {}) {
    TargetOptions options = with_habit({"sh", "-c", script, plain(), "@@"}, "command", "run", command);
    options.skip_binary_check = true;
    options.mode = mode;
    return options;
  };
  expect_fuzzable(wrapped(R"(exec "$0" "$1" < "$FILE")"), ExecMode::kRewind);
  expect_fuzzable(wrapped(R"(exec "$0" "$1" < "$FILE")", ExecMode::kFork), ExecMode::kFork);
  expect_fuzzable(wrapped(R"(echo go | "$0" "$1")"), ExecMode::kSpawn);
  expect_fuzzable(wrapped(R"(cp "$1" "$FILE.copy"; "$0" "$FILE.copy" < "$FILE")"), ExecMode::kSpawn);
}

TEST(Habit, WaitingForTheOutsideIsNamedOnce) {
  for (const auto& [habit, words] : {std::pair{"accept", "in accept() for a connection"},
                                     {"pipe", "in read() on a pipe"},
                                     {"poll", "in poll() for a socket"}}) {
    Rig rig{with_habit({std::string{habit} == "pipe" ? loop() : plain()}, habit, "run")};
    EXPECT_EQ(rig.endings({"x"}, 100ms), "timeout");
    EXPECT_THAT(rig.notices, HasSubstr(words));
    EXPECT_EQ(rig.notices.find("waiting"), rig.notices.rfind("waiting"));
  }
  TargetOptions sleeping = with_habit({plain()}, "sleep", "run");
  sleeping.mode = ExecMode::kFork;
  Rig rig{sleeping};
  EXPECT_EQ(rig.endings({"x"}, 100ms), "timeout");
  EXPECT_EQ(rig.notices, "");

  TargetOptions starting = with_habit({loop()}, "accept", "init");
  starting.start_limit = 500ms;
  EXPECT_THAT([&] { const Rig never{starting}; },
              ::testing::ThrowsMessage<UserError>(HasSubstr("in accept()")));
}

TEST(Habit, AnInputThatIsNeverReadIsNamedOnce) {
  const auto notices_of = [](std::vector<std::string> command) {
    Rig rig{std::move(command)};
    for (const char* input : {"x", "y"}) EXPECT_TRUE(rig.executor->confirm(as_bytes(input), {}, kAmple));
    return rig.notices;
  };
  const std::string forgotten = notices_of({plain(), "/absent"});
  EXPECT_THAT(forgotten, AllOf(HasSubstr("status 2 without reading its input"), HasSubstr("put @@")));
  EXPECT_EQ(std::ranges::count(forgotten, '\n'), 1);
  EXPECT_THAT(notices_of({loop(), "/dev/null", "@@"}), HasSubstr("Check its other arguments"));
  EXPECT_EQ(notices_of({plain(), "@@"}), "");
  EXPECT_EQ(notices_of({plain(), "/dev/stdin"}), "");
  EXPECT_EQ(notices_of({harness()}), "");
}

TEST(Habit, ARunIsRepeatedIfItsServerDies) {
  const TemporaryDirectory folder;
  const std::string token = folder.path() / "token";
  for (const std::string& program : {plain(), loop()}) {
    TargetOptions options = with_habit({program}, "kill once", "run", token);
    if (program == plain()) options.mode = ExecMode::kFork;
    Rig rig{options};
    EXPECT_EQ(rig.endings({"x"}), "ok");
    write_text(token, "");
    EXPECT_EQ(rig.endings({"!"}), "6") << program;
    EXPECT_FALSE(fs::exists(token));
  }
}

TEST(Loop, SeesEveryInputThroughStdioAndStreams) {
  for (const char* way : {"stdio", "stream", "unsynced stream"}) {
    Rig rig{{build_target("stream_loop.cc", {"-O0"}), way}};
    EXPECT_EQ(rig.endings({"whole input", "whole input", "whole input\nleft over", "whole input", "other"}),
              "ok ok ok ok 6")
        << way;
  }
}

class LazyHarness : public ::testing::TestWithParam<const char*> {
 protected:
  [[nodiscard]] TargetOptions options(const std::string& first_call) const {
    return {.command = {build_target("lazy_harness.c", {"-O1", "-pthread", GetParam()})},
            .environment = {"LOG=" + log_.string(), "FIRST_CALL=" + first_call}};
  }

  /// Whether the confirmation of `input` repeats its run.
  static bool confirms(Rig& rig, const std::string& input) {
    const RunResult observed = rig.run({input}).front();
    return rig.executor->confirm(as_bytes(input), observed, kAmple)->path_hash == observed.path_hash;
  }

  TemporaryDirectory folder_;
  fs::path log_ = folder_.path() / "log";
};

TEST_P(LazyHarness, GivesEachInputOnePathInEveryProcess) {
  for (const char* first_call : {"nothing", "thread"}) {
    Rig rig{options(first_call)};
    const std::vector<Hit> first = rig.trace("ab");
    EXPECT_EQ(rig.trace("ab"), first) << first_call;
    for (const char* input : {"aab", "Tab", "Taab"}) EXPECT_TRUE(confirms(rig, input)) << first_call << input;
    const std::span<const RunResult> results = rig.run({"Tb", "Tb", "!", "Tb", "Tb"});
    for (const std::size_t index : {1U, 3U, 4U}) EXPECT_EQ(results[index].path_hash, results[0].path_hash);
    EXPECT_EQ(rig.trace("ab"), first) << first_call;
  }
}

TEST_P(LazyHarness, PaysForItsSetUpOnlyAFewTimes) {
  Rig rig{options("sleep")};
  for (int round = 0; round < 40; ++round) {
    ASSERT_EQ(rig.endings({"ab", "!", "ab"}), "ok 6 ok");
    ASSERT_TRUE(confirms(rig, "aab"));
    ASSERT_THAT(rig.executor->inspector()->comparisons(as_bytes("12345678"), kAmple), Not(IsEmpty()));
  }
  EXPECT_LE(read_text(log_).size(), 8U);
}

TEST_P(LazyHarness, StillShowsWhatHappensInItsFirstCall) {
  EXPECT_EQ(Rig{options("crash")}.endings({"a", "b"}), "6 6");
  EXPECT_EQ(Rig{options("exit")}.endings({"a", "!"}),
            GetParam() == std::string{"-fsanitize=fuzzer"} ? "6 6" : "ok 6");
  EXPECT_EQ(Rig{options("hang")}.endings({"a"}, 20ms), "timeout");
}

TEST_P(LazyHarness, KeepsTheWarmUpWithACrashThatNeedsIt) {
  Rig rig{options("nothing")};
  rig.trace("ab");
  const RunResult observed = rig.run({"W"}).front();
  ASSERT_EQ(observed.outcome, Outcome::kCrash);
  EXPECT_EQ(rig.executor->confirm(as_bytes("W"), observed, kAmple)->outcome, Outcome::kOk)
      << "as it is alone";
  EXPECT_THAT(rig.executor->harness()->crash_sequence(0, kAmple), ElementsAre(Bytes{'a', 'b'}, Bytes{'W'}));
}

INSTANTIATE_TEST_SUITE_P(Executor, LazyHarness, ::testing::Values("-fsanitize=fuzzer", "-DLOOP"),
                         [](const auto& test) { return test.index == 0 ? "driver" : "loop"; });

}  // namespace
}  // namespace beagle::test
