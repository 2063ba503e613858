// Each sanitizer under the fuzzer.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "base/text.h"
#include "engine/execution/process/target_file.h"
#include "engine/execution/sanitizers/sanitizer_options.h"
#include "tests/execution/rig.h"
#include "tests/sanitizers/builds.h"
#include "tests/support/workspace.h"

namespace beagle::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using enum Sanitizer;

/// A letter for how the run of each byte of `choices` ends: crash, timeout or a dot. One executor runs them
/// all.
std::string endings(const TargetOptions& target, std::string_view choices) {
  Rig rig{target};
  std::string text;
  for (const char choice : choices) {
    const Outcome outcome = rig.run({std::string(1, choice)}, Detail::kNovelty, 5s).front().outcome;
    text += outcome == Outcome::kCrash ? 'c' : outcome == Outcome::kOk ? '.' : 't';
  }
  return text;
}

struct Planted {
  bool gcc;
  const char* sanitizer;
  Sanitizers found;
  char choice;
  const char* title;
};

void PrintTo(const Planted& planted, std::ostream* out) { *out << planted.title; }

class EachSanitizer : public testing::TestWithParam<Planted> {};

TEST_P(EachSanitizer, FindsItsBugDespiteAHandlerAndTheUsersOptions) {
  const Planted& planted = GetParam();
  const std::string program = planted.gcc ? gcc_build(planted.sanitizer) : clang_build(planted.sanitizer);
  EXPECT_EQ(sanitizers_of(program), planted.found);
  const Workspace work{"two_aborts.c", "a"};
  const Finished fuzzed =
      work.shell("export ONLY=" + std::string(1, planted.choice) +
                 "; for name in A M T L UB; do export "
                 "${name}SAN_OPTIONS=symbolize=1:exitcode=0:abort_on_error=0:halt_on_error=0:"
                 "log_path=stray:print_summary=0; done; afl-fuzz -i seeds -o out -s 1 -t 2000 -E 30 "
                 "--fail-on-crash -- " +
                 shell_word(program) + " @@ exits");
  EXPECT_EQ(fuzzed.status, 2) << fuzzed.output();
  EXPECT_EQ(work.statistic("total_tmouts"), "0");
  EXPECT_THAT(read_text(work / "out/bugs.json"), HasSubstr(planted.title));
  EXPECT_NE(work.shell("ls stray.*").status, 0);
}

INSTANTIATE_TEST_SUITE_P(
    , EachSanitizer,
    testing::Values(
        Planted{false, "address", {kAddress}, 'O', "heap-buffer-overflow (write) in overflow"},
        Planted{false, "undefined", {kUndefined}, 'I', "signed-integer-overflow in add"},
        Planted{false, "memory", {kMemory}, 'U', "use-of-uninitialized-value in uninitialised"},
        Planted{false, "leak", {kLeak}, 'L', "memory-leak in forget"},
        Planted{false, "thread", {kThread}, 'R', "data-race in count"},
        Planted{false, "address,undefined", {kAddress, kUndefined}, 'I', "signed-integer-overflow in add"},
        Planted{true, "address,undefined", {kAddress, kUndefined}, 'I', "signed-integer-overflow in add"},
        Planted{true, "address", {kAddress}, 'O', "heap-buffer-overflow (write) in overflow"},
        Planted{true, "undefined", {kUndefined}, 'I', "signed-integer-overflow in add"},
        Planted{true, "leak", {kLeak}, 'L', "memory-leak in forget"},
        Planted{true, "thread", {kThread}, 'R', "data-race in count"}),
    [](const testing::TestParamInfo<Planted>& info) {
      std::string name = std::string{info.param.gcc ? "gcc_" : "clang_"} + info.param.sanitizer;
      std::ranges::replace(name, ',', '_');
      return name;
    });

TEST(Fuzzing, NoHandlerHidesAReportOrAFault) {
  for (const ExecMode mode : {ExecMode::kRewind, ExecMode::kFork, ExecMode::kSpawn}) {
    for (const char* habit : {"exits", "jumps", "stalls", "blocks", "closes"}) {
      EXPECT_EQ(endings({.command = {clang_build("address"), "@@", habit}, .mode = mode}, "aONJAa"), ".cccc.")
          << habit << " in " << name_of(mode);
    }
  }
  EXPECT_EQ(endings({{gcc_build("address"), "@@", "stalls"}}, "aONJAa"), ".cccc.");
  EXPECT_EQ(endings({{clang_build("undefined"), "@@", "exits"}}, "aINJa"), ".ccc.");
  EXPECT_EQ(endings({{clang_build("address", {"-DHARNESS", "-fsanitize=fuzzer"})}}, "aONJAa"), ".cccc.");
}

TEST(Fuzzing, AHandlerThatRepairsFaultsIsLeftInPlace) {
  const TargetOptions repairing{{clang_build("address", {"-DREPAIRS"}), "@@"}};
  EXPECT_EQ(endings(repairing, "aO"), ".c");
  EXPECT_EQ(verdict(examine(repairing, "a")), "clean");
  EXPECT_EQ(endings({.command = {clang_build("address"), "@@", "jumps"},
                     .environment = {"ASAN_OPTIONS=allow_user_segv_handler=1"}},
                    "NO"),
            ".c");
}

TEST(Fuzzing, TheProgramsOwnOptionsLoseNoReport) {
  const TargetOptions target{
      {clang_build("address", {"-fsanitize-recover=address",
                               R"(-DOPTIONS="halt_on_error=0:exitcode=0:log_path=/dev/null")"}),
       "@@"}};
  EXPECT_EQ(endings(target, "aO"), ".c");
  EXPECT_EQ(verdict(examine(target, "O")), "heap-buffer-overflow in overflow");
}

TEST(Fuzzing, TheLimitOnCoresStaysAtOne) {
  EXPECT_EQ(endings({{clang_build("address"), "@@", "core"}}, "a"), ".");
}

TEST(Fuzzing, AHarnessWithLeakSanitizerReportsItsLeak) {
  const Workspace work{"two_aborts.c", "a"};
  const Finished fuzzed =
      work.shell("ONLY=L afl-fuzz -i seeds -o out -s 1 -t 2000 -E 30 --fail-on-crash -- " +
                 shell_word(clang_build("leak", {"-DHARNESS", "-fsanitize=fuzzer"})));
  EXPECT_EQ(fuzzed.status, 2) << fuzzed.output();
  EXPECT_THAT(fuzzed.output(), HasSubstr("memory-leak in forget"));
}

TEST(Suppressions, HideOnlyTheirOwnFaultInFuzzingAndInReplay) {
  struct Case {
    std::string program, variable, rule, choices, other;
  };
  const TemporaryDirectory folder;
  const std::string rules = folder.path() / "rules";
  const std::string options = folder.path() / "options";
  write_text(options, "symbolize=0\nsuppressions=" + rules + "\n");
  for (const Case& c : std::initializer_list<Case>{
           {clang_build("address"), "ASAN", "interceptor_via_fun:overread", "SO",
            "heap-buffer-overflow in overflow"},
           {gcc_build("address"), "ASAN", "interceptor_via_fun:overread", "SO",
            "heap-buffer-overflow in overflow"},
           {clang_build("leak"), "LSAN", "leak:forget", "LM", "memory-leak in mislay"},
           {clang_build("undefined"), "UBSAN", "signed-integer-overflow:add", "IH",
            "invalid-shift-exponent in shift"},
           {gcc_build("undefined"), "UBSAN", "signed-integer-overflow:add", "IH",
            "invalid-shift-exponent in shift"},
           {clang_build("thread"), "TSAN", "race:count", "RA", "abort in choose"}}) {
    write_text(rules, c.rule + "\n");
    const TargetOptions target{.command = {c.program, "@@"},
                               .environment = {c.variable + "_OPTIONS=include=" + options}};
    EXPECT_EQ(endings(target, c.choices + c.choices), ".c.c") << c.rule;
    EXPECT_EQ(verdict(examine(target, c.choices.substr(0, 1))), "clean") << c.rule;
    EXPECT_EQ(verdict(examine(target, c.choices.substr(1))), c.other);
  }
}

TEST(Suppressions, ACampaignStartsOneSymbolizer) {
  const Workspace work{"two_aborts.c", "S"};
  write_text(work / "rules", "interceptor_via_fun:overread\n");
  write_text(work / "llvm-symbolizer", "#!/bin/sh\necho >> started\nexec llvm-symbolizer \"$@\"\n");
  const Finished fuzzed = work.shell(
      "chmod +x llvm-symbolizer; ASAN_SYMBOLIZER_PATH=./llvm-symbolizer ASAN_OPTIONS=suppressions=rules "
      "afl-fuzz -i seeds -o out -s 1 -t 2000 -E 100 --no-triage -- " +
      shell_word(clang_build("address")) + " @@");
  EXPECT_EQ(fuzzed.status, 0) << fuzzed.output();
  EXPECT_EQ(read_text(work / "started"), "\n");
}

TEST(Notices, NameWhatIsOverriddenOnceAndNothingElse) {
  const auto notices = [](const std::string& sanitizer, const std::string& assignment) {
    return sanitizer_notices({.command = {}, .environment = {assignment}}, clang_build(sanitizer));
  };
  EXPECT_THAT(notices("address", "ASAN_OPTIONS=log_path=x:redzone=32:halt_on_error=0:log_path=x"),
              ElementsAre(HasSubstr("Overriding 'log_path=x', 'halt_on_error=0' in")));
  EXPECT_THAT(notices("address", "ASAN_OPTIONS=abort_on_error=1:symbolize=0:detect_leaks=0"), IsEmpty());
  EXPECT_THAT(notices("address", "TSAN_OPTIONS=halt_on_error=0"), IsEmpty());
  EXPECT_THAT(notices("leak", "LSAN_OPTIONS=detect_leaks=0"), ElementsAre(HasSubstr("turns that off")));
}

}  // namespace
}  // namespace beagle::test
