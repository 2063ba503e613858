// --fuzz-options through the commands.

#include <gmock/gmock.h>

#include <csignal>

#include "base/error.h"
#include "engine/execution/process/sandbox.h"
#include "engine/mutation/option_list.h"
#include "tests/support/workspace.h"

namespace beagle::test {
namespace {

namespace fs = std::filesystem;
using namespace testing;

TEST(OptionList, ReadsWhatPeopleTypeAndNamesABadLine) {
  const OptionList list = parse_option_list(
      as_bytes("\xef\xbb\xbf# mine\r\n\r\n  --style\tplain fancy # two\r\n-v\r\n! -x\r\n!--remove-files"),
      "list");
  EXPECT_EQ(option_list_text(list.added), "--style plain fancy\n-v\n");
  for (const char* word : {"-x", "-vx", "-xvalue", "--remove", "--remove-files=all"})
    EXPECT_TRUE(list.leaves_out(word)) << word;
  for (const char* word : {"x", "-v", "--extra", "--remove-none"})
    EXPECT_FALSE(list.leaves_out(word)) << word;
  EXPECT_THAT([] { (void)parse_option_list(as_bytes("-a\n-o @@"), "list"); },
              ThrowsMessage<UserError>(HasSubstr("line 2 of 'list'")));
}

class FuzzedOptions : public Test {
 protected:
  void SetUp() override {
    try {
      Sandbox::require_support();
    } catch (const UserError& error) {
      GTEST_SKIP() << error.what();
    }
  }

  std::string succeed(const std::string& line) {
    const Finished finished = work_.shell(line);
    EXPECT_EQ(finished.status, 0) << line << "\n" << finished.output();
    return finished.output();
  }
  std::string fuzz(const std::string& more) {
    return succeed("afl-fuzz -i seeds -o out -s 1 -E 30000 --sanitizers none " + more + " -- ./target @@");
  }
  /// The words of the one bug, sorted.
  std::string bugs_options() { return succeed("sort out/bugs/*/.options/input | xargs"); }

  Workspace work_{"optioned.c", "some text"};
};

TEST_F(FuzzedOptions, ABugBehindTwoOptionsIsFoundShrunkAndUnderstoodByEveryTool) {
  const std::string before = succeed("ls -A");
  EXPECT_THAT(fuzz("--fuzz-options"), HasSubstr("1 bug, "));
  EXPECT_EQ(succeed("ls -A | grep -vx out"), before);
  EXPECT_EQ(work_.statistic("exec_mode"), "rewind");
  EXPECT_THAT(
      read_text(work_ / "out/learnt_options"),
      AllOf(HasSubstr("--style fancy\n"), HasSubstr("--wrap\n"), HasSubstr("-v\n"), HasSubstr("-o 1\n")));
  EXPECT_THAT(bugs_options(), AnyOf("--style --wrap fancy\n", "--style=fancy --wrap\n"));
  EXPECT_EQ(succeed("cat out/bugs/*/input"), "!");
  EXPECT_THAT(work_.saved("out/crashes"), Each(Pair(_, StartsWith("!"))));
  EXPECT_EQ(work_.shell(succeed("grep -hA1 'To reproduce' out/bugs/*/report.txt | tail -1")).status,
            128 + SIGABRT);

  const std::string edges = work_.statistic("edges_found");
  EXPECT_THAT(
      succeed("afl-cmin -i out -o small -- ./target @@ && afl-showmap -C -i small -o map -- ./target @@"),
      HasSubstr("reached " + edges + " of"));
  EXPECT_THAT(succeed("afl-tmin -i out/crashes/id:000000* -o least -- ./target @@ && cat least"),
              AllOf(HasSubstr("Its options are: "), EndsWith("\n!")));
  EXPECT_THAT(succeed("cp -r out/crashes copied && afl-triage copied -o again -- ./target @@"),
              HasSubstr("abort in main"));
  EXPECT_THAT(succeed("afl-report out >/dev/null && grep -A4 '<code>--wrap</code>' out/report.html"),
              HasSubstr("main"));

  EXPECT_THAT(succeed("afl-fuzz -i - -o out -E 1 --sanitizers none -- ./target @@"),
              HasSubstr("Running with --fuzz-options"));
  EXPECT_THAT(succeed("afl-fuzz -i - -o out -E 3000 --sanitizers none -- ./target @@"), HasSubstr("1 bug, "));
  EXPECT_EQ(work_.statistic("edges_found"), edges);
}

TEST_F(FuzzedOptions, AParserWrittenByHandIsLearntToo) {
  fs::remove(work_ / "target");
  fs::create_symlink(build_target("optioned.c", {"-O1", "-g", "-DBY_HAND"}), work_ / "target");
  fuzz("--fuzz-options");
  EXPECT_EQ(bugs_options(), "-style -wrap fancy\n");
}

TEST_F(FuzzedOptions, WorkersShareOptionsAndAListLeavesOneOut) {
  write_text(work_ / "list", "!--wrap\n");
  EXPECT_THAT(fuzz("-j 2 --option-list list"), Not(HasSubstr("1 bug")));
  EXPECT_THAT(succeed("cat out/*/queue/.options/*"), AllOf(HasSubstr("fancy"), Not(HasSubstr("--w"))));
}

TEST_F(FuzzedOptions, AnImportBringsItsOptions) {
  fuzz("-S first --fuzz-options");
  succeed("afl-fuzz -i seeds -o out -S second -s 2 -E 3000 --sanitizers none --fuzz-options -- ./target @@");
  EXPECT_THAT(succeed("cat out/second/queue/.options/*sync:first*"), HasSubstr("fancy"));
}

TEST_F(FuzzedOptions, ComparedCampaignsAreReplayedWithTheirOptions) {
  succeed(
      "afl-compare -i seeds -o out -E 30000 -n 1 --config plain --config options=--fuzz-options -- ./target "
      "@@");
  EXPECT_EQ(succeed("awk -F, '$2 == \"bugs\" { print $1, $6 + 0 }' out/summary.csv"), "plain 0\noptions 1\n");
}

TEST_F(FuzzedOptions, ABugIsNotGoneBecauseTheProgramStopsEarly) {
  const auto build = [&](const std::string& name, const std::string& edit) {
    succeed("sed '" + edit + R"(' "$SOURCE/tests/targets/optioned.c" >own.c; afl-cc -O1 own.c -o )" + name);
  };
  fs::remove(work_ / "target");
  build("target", "");
  fuzz("--fuzz-options");
  build("other", "s/first == argc - 1/first == -1/");
  EXPECT_THAT(work_.shell("afl-triage out -- ./other @@").output(), HasSubstr("without opening its input"));
  build("other", "s/is_fancy = true/exit(1)/");
  EXPECT_THAT(succeed("afl-triage out --fail-on-crash"), HasSubstr("gone"));
}

TEST_F(FuzzedOptions, OptionsAreNeverRunOutsideTheSandbox) {
  write_text(work_ / "deep/er/input", "x");
  write_text(work_ / "deep/er/.options/input", "-o\r\nvictim\r\n");
  for (const char* line : {"afl-showmap -C -i deep -o map", "afl-fuzz -i deep -o out -E 10"})
    EXPECT_THAT(work_.shell(line + std::string{" -- ./target @@"}).err,
                AllOf(HasSubstr(": -o victim"), HasSubstr("Add --fuzz-options")));
  succeed("afl-showmap -C -i deep/er -o map -- ./target @@");
  EXPECT_FALSE(fs::exists(work_ / "victim"));
}

TEST_F(FuzzedOptions, AProgramThatCannotTakeThemIsRefused) {
  const std::string harness = build_target("puzzles.c", {"-O2", "-fsanitize=fuzzer"});
  EXPECT_THAT(work_.shell("afl-fuzz --fuzz-options -i seeds -o out -- " + harness).err,
              HasSubstr("reads its arguments only once"));
}

TEST_F(FuzzedOptions, TheSandboxIsSuggestedOnceAndRemembered) {
  const std::string command = "afl-fuzz -i seeds -o out -V 1 --sanitizers none ";
  EXPECT_EQ(succeed(command + "-- ./target -o copy @@ 2>&1 | grep -c -- '--sandbox would'; rm copy"), "1\n");
  succeed("afl-fuzz -i seeds -o out -E 100 --sanitizers none --sandbox -- ./target -o copy @@");
  EXPECT_THAT(succeed("afl-fuzz -i - -o out -E 100 --sanitizers none -- ./target -o copy @@"),
              HasSubstr("Running with --sandbox"));
  succeed("afl-cmin -i out -o small -- ./target -o copy @@ && afl-report out");
  EXPECT_FALSE(fs::exists(work_ / "copy"));
}

}  // namespace
}  // namespace beagle::test
