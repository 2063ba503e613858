// What "gone", "No bugs" and exit 0 rest on, through the real commands.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>

#include "base/json.h"
#include "base/text.h"
#include "engine/bugs/crash_sieve.h"
#include "tests/support/workspace.h"

namespace beagle::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::UnorderedElementsAre;

class Verdict : public testing::Test {
 protected:
  /// "fuzz" only loads the seeds, and "save FOLDER TEXT" plants a finding.
  std::string shell(const std::string& script, int status = 0) {
    const Finished finished = work_.shell(R"(fuzz() { afl-fuzz -i seeds -o out -E 1 "$@"; }
        save() { mkdir -p $1; printf $2 >$1/id:00000$(ls $1 | wc -l),sig:11,$2; }
        )" + script);
    EXPECT_EQ(finished.status, status) << script << "\n" << finished.output();
    return finished.output();
  }

  void use(const std::filesystem::path& program, const std::string& name = "target") {
    std::filesystem::remove(work_ / name);
    std::filesystem::copy_file(program, work_ / name);
  }
  static std::filesystem::path fixed() { return build_target("moody.c", {"-DFIXED"}); }
  static std::filesystem::path sanitised() { return build_target("moody.c", {}, {{"AFL_USE_ASAN", "1"}}); }

  Json json(const std::string& path = "out/bugs.json") {
    return Json::parse(read_text(work_ / path)).value_or(Json{});
  }

  /// "FUNCTION:STATE" for each bug, or its kind if it has no place.
  std::vector<std::string> bugs() {
    std::vector<std::string> found;
    const Json list = json();
    for (const Json& bug : list["bugs"].items()) {
      const std::string& function = bug["location"]["function"].text();
      found.push_back((function.empty() ? bug["kind"].text() : function) + ":" + bug["status"].text() +
                      (bug["not_checked"].text().empty() ? "" : "?"));
    }
    return found;
  }

  /// Gives the output, and then the exit status.
  std::string paste_first_command() {
    return shell("env -i /bin/bash -c " + shell_word(json()["bugs"].items().at(0)["command"].text()) +
                 "; echo $?");
  }

  Workspace work_{"moody.c", "-"};
  const std::string gate_ = "afl-triage out --fail-on-crash ";
};

TEST_F(Verdict, OnlyARebuildOfTheSameProgramClearsABug) {
  shell("printf A >seeds/crash; fuzz ./target @@");
  use(build_target("buggy_parser.c"), "other");
  for (const char* command : {"/bin/true", "/bin/cat @@", "./other @@"}) {
    EXPECT_THAT(shell(gate_ + "--sarif log -- " + command, 2), HasSubstr("1 bug not checked: ")) << command;
    EXPECT_THAT(bugs(), ElementsAre("always:open?"));
    EXPECT_THAT(read_text(work_ / "log"), HasSubstr("\"ruleId\": \"not-checked\""));
  }
  EXPECT_THAT(shell("afl-report out --fail-on-crash", 2), HasSubstr("is another program"));
  EXPECT_THAT(read_text(work_ / "out/report.html"), HasSubstr("1 bug not checked"));
  shell(gate_ + "-- ./target", 2);  // Without @@ it reads nothing.
  EXPECT_THAT(bugs(), ElementsAre("always:open"));
  EXPECT_THAT(shell("rm target; " + gate_, 2), HasSubstr("not checked: Cannot find the program"));
  use(work_ / "other");
  EXPECT_THAT(shell(gate_, 2), HasSubstr("is another program"));
  use(fixed());
  EXPECT_THAT(shell(gate_ + "&& afl-report out --fail-on-crash"), HasSubstr("Every bug is gone"));
}

TEST_F(Verdict, AResumeTakesOnlyANewBuildForAFix) {
  use(fixed(), "mended");
  shell("fuzz ./target @@; save out/crashes A; fuzz --fail-on-crash ./target @@", 2);
  EXPECT_THAT(shell("cp -a out copy; afl-fuzz -i - -o copy -E 1 --fail-on-crash ./mended @@", 2),
              HasSubstr("(by ./target @@)"));
  EXPECT_THAT(shell("touch mended; fuzz --fail-on-crash ./mended @@"),
              HasSubstr("gone    null-dereference in always"));
  shell(gate_);
  shell(gate_ + "-- ./target @@", 2);
}

TEST_F(Verdict, ABuildWithoutTheSanitizerClearsNothing) {
  use(sanitised(), "checked");
  shell("printf O >seeds/crash; fuzz ./checked @@");
  EXPECT_THAT(paste_first_command(), HasSubstr("heap-buffer-overflow"));
  shell("fuzz --fail-on-crash ./target @@", 2);
  EXPECT_THAT(bugs(), ElementsAre("overflow:open"));
  EXPECT_THAT(shell(gate_ + "-- ./target @@", 2), HasSubstr("lacks the -fsanitize=address"));
}

TEST_F(Verdict, EachFindingIsReplayedAsItWasFound) {
  use(sanitised(), "checked");
  shell(R"(fuzz --no-triage -S a ./target -x @@; save out/a/crashes X; fuzz --no-triage -S a ./target @@
      fuzz --no-triage -S b ./checked @@; save out/b/crashes O
      MOODY_MODE='sulking today' CI_TOKEN=hunter2 fuzz --no-triage -j 2 -S c ./target @@; save out/c-worker2/crashes V
      cd seeds; afl-triage ../out --fail-on-crash)",
        2);
  EXPECT_THAT(bugs(), UnorderedElementsAre("with_flag:open", "overflow:open", "with_variable:open"));
  shell("grep -r hunter2 out", 1);
  use(fixed());
  EXPECT_THAT(shell("rm checked; " + gate_, 2),
              HasSubstr("not checked: Cannot find the program './checked'"));
  EXPECT_THAT(bugs(), UnorderedElementsAre("with_flag:gone", "overflow:open?", "with_variable:gone"));
}

TEST_F(Verdict, ACommandHoldsTheVariablesThatItNeedsAndNoOthers) {
  shell(
      "printf V >seeds/crash; CI_TOKEN=hunter2 MOODY_MODE='sulking today' fuzz --sarif out/log ./target @@");
  EXPECT_THAT(json()["bugs"].items().at(0)["invocation"]["environment"].texts(),
              ElementsAre("MOODY_MODE=sulking today"));
  EXPECT_THAT(paste_first_command(), HasSubstr(std::to_string(128 + SIGSEGV) + "\n"));
  shell("grep -r hunter2 out", 1);
  shell("MOODY_MODE=hunter2 afl-fuzz -i seeds -o calm -E 1 ./target @@ && ! grep -r hunter2 calm");
  shell("MOODY_MODE=cheerful MOODY_CALM=1 " + gate_, 2);
  EXPECT_THAT(bugs(), ElementsAre("with_variable:open"));
}

TEST_F(Verdict, ACommandRunsTheProgramInBeaglesWayOnlyWhereTheFaultNeedsThat) {
  if (work_.shell("setarch -R true").status != 0) GTEST_SKIP() << "Addresses cannot be fixed here.";
  const auto command_for = [&](const std::string& input) {
    shell("rm -rf out; printf " + input + " >seeds/crash; fuzz ./target @@; afl-triage out");
    EXPECT_THAT(paste_first_command(), HasSubstr(std::to_string(128 + SIGSEGV) + "\n")) << input;
    const Json bug = json()["bugs"].items().at(0);
    std::filesystem::remove("/dev/shm/beagle-" + bug["id"].text());
    return bug["command"].text();
  };
  EXPECT_THAT(command_for("A"), AllOf(Not(HasSubstr("setarch")), Not(HasSubstr("cp "))));
  EXPECT_THAT(command_for("R"), AllOf(HasSubstr("setarch -R"), Not(HasSubstr("cp "))));
  EXPECT_THAT(command_for("M"), Not(HasSubstr("setarch")));
}

TEST_F(Verdict, ALibrarysFolderStaysWithTheBugAndItsLossClearsNothing) {
  shell(R"(mkdir lib; echo 'int f;' | cc -x c -shared - -o lib/libf.so; rm target; printf A >seeds/crash
      afl-cc "$SOURCE/tests/targets/moody.c" -Wl,--no-as-needed -Llib -lf -o target
      LD_LIBRARY_PATH=$PWD/lib fuzz ./target @@)");
  EXPECT_THAT(paste_first_command(), HasSubstr(std::to_string(128 + SIGSEGV) + "\n"));
  shell(gate_, 2);
  EXPECT_THAT(bugs(), ElementsAre("always:open"));
  EXPECT_THAT(shell("rm lib/libf.so; " + gate_, 2),
              AllOf(HasSubstr("1 bug not checked"), HasSubstr("libf.so")));
}

TEST_F(Verdict, ACrashThatSeldomOrNeverRepeatsStaysUntilARebuild) {
  shell("fuzz --no-triage ./target @@; save out/crashes F; save out/crashes never");
  for (const std::string& command : {gate_, gate_, std::string{"fuzz --fail-on-crash ./target @@"}}) {
    shell(command, 2);
    EXPECT_THAT(bugs(), UnorderedElementsAre("sometimes:open", "unreproduced-crash:open"));
  }
  use(fixed());
  shell(gate_);
}

TEST_F(Verdict, ALostListIsRebuiltWithTheSameIds) {
  shell("printf A >seeds/a; printf X >seeds/x; fuzz ./target -x @@; rm seeds/[ax]");
  const std::string ids = "grep '\"id\"' out/bugs.json";
  const std::string before = shell(ids);
  // The last leaves the folder as the first release wrote it.
  for (const std::string damage :
       {"truncate -s 900 out/bugs.json", "echo '{\"version\":1}' >out/bugs.json",
        "rm out/bugs.json out/bugs/*/bug.json out/.state/invocations out/cmdline"}) {
    EXPECT_THAT(shell(damage + "; afl-report out --fail-on-crash", 2),
                HasSubstr("rebuilt with 2 bugs from bugs/"));
    EXPECT_THAT(shell(gate_, 2), HasSubstr("rebuilt with 2 bugs from bugs/"));
    EXPECT_EQ(shell(ids), before);
    EXPECT_THAT(bugs(), UnorderedElementsAre("always:open", "with_flag:open"));
  }
}

TEST_F(Verdict, AProgramThatCannotRunTwiceIsTriagedAfterTheCampaign) {
  for (const char* how : {"-DLOCK=1", "-DLOCK=2"}) {
    use(build_target("moody.c", {how}));
    shell(
        "rm -rf out; printf A >seeds/crash; AFL_HANG_TMOUT=100 afl-fuzz -i seeds -o out -s 1 -E 60 -t 50 "
        "--fail-on-crash ./target @@",
        2);
    EXPECT_THAT(bugs(), AllOf(testing::Contains("always:open"),
                              testing::Each(Not(testing::ContainsRegex("main|unrepr|\\?")))));
  }
}

TEST_F(Verdict, AProgramThatIsReplacedInMidCampaignClearsNothing) {
  use(fixed(), "mended");
  use(work_ / "mended", "old");
  shell("printf x >>old; mv old target");
  EXPECT_THAT(shell(R"(afl-fuzz -i seeds -o out --fail-on-crash ./target @@ & await test -e out/fuzzer_stats
      save out/crashes A; mv mended target; kill $!; wait $!)",
                    2),
              AllOf(HasSubstr("1 input not checked: './target' was replaced"), Not(HasSubstr("No crashes"))));
}

TEST_F(Verdict, ASlowCrashIsACrashAndASlowInputHidesNoEndlessOne) {
  shell(
      "AFL_HANG_TMOUT=150 fuzz ./target @@; save out/hangs S; save out/hangs C; save out/timeouts E; save "
      "out/timeouts -");
  EXPECT_THAT(shell("afl-report out --fail-on-crash", 2), HasSubstr("2 timeouts and 2 hangs"));
  EXPECT_THAT(shell(gate_, 2), AllOf(HasSubstr("null-dereference in dawdle"), HasSubstr("hang in dawdle"),
                                     HasSubstr("hang in spin"), HasSubstr("1 ended normally")));
  EXPECT_THAT(shell("afl-report out"), Not(HasSubstr("Not looked at")));
}

TEST_F(Verdict, WhatWasNotExaminedFailsTheGate) {
  EXPECT_THAT(shell("printf A >seeds/crash; fuzz --no-triage ./target @@"),
              AllOf(HasSubstr("1 seed crashes"), Not(HasSubstr("No crashes"))));
  EXPECT_THAT(shell("afl-report out --fail-on-crash", 2),
              AllOf(HasSubstr("1 crash and"), Not(HasSubstr("No bugs"))));
  EXPECT_THAT(shell(gate_, 2), HasSubstr("null-dereference in always"));
  EXPECT_THAT(
      shell("mkdir big; truncate -s 65M big/input; afl-triage big -o b --fail-on-crash -- ./target @@", 2),
      HasSubstr("1 input not checked"));
}

TEST_F(Verdict, ALeakBuildHasItsQueueChecked) {
  use(build_target("moody.c", {"-fsanitize=leak"}));
  EXPECT_THAT(shell("printf L >seeds/leak; fuzz -t 2000 --fail-on-crash ./target @@", 2),
              HasSubstr("memory-leak in leak"));
}

TEST_F(Verdict, TheSummaryCountsTimeoutsAndShowsASlowCrash) {
  shell("printf 'BBBB' >seeds/seed");
  EXPECT_THAT(
      shell("AFL_HANG_TMOUT=150 afl-fuzz -i seeds -o out -s 1 -E 80 -t 20 --fail-on-crash ./target @@", 2),
      AllOf(testing::ContainsRegex("[0-9]+ runs exceeded the timeout of 20 ms; "),
            HasSubstr("null-dereference in dawdle"), Not(HasSubstr("No crashes"))));
}

TEST_F(Verdict, TheBytesWrittenGrowAsTheBugsDo) {
  std::string source = "#include <stdio.h>\nint main(void) {\nswitch (getchar()) {\n";
  for (int i = 0; i < 60; ++i) source += format("case %d: __builtin_trap();\n", i);
  write_text(work_ / "many.c", source + "}}\n");
  shell("cc -g -O0 many.c -o many");
  const auto written = [&](int count) {
    for (int i = 0; i < count; ++i) write_text(work_ / "found" / std::to_string(i), {static_cast<char>(i)});
    const std::string bytes =
        shell("rm -rf out; afl-triage found -o out ./many >log; sed -n 's/^wchar: //p' /proc/$$/io");
    EXPECT_EQ(bugs().size(), static_cast<std::size_t>(count));
    return std::stod(bytes);
  };
  const double few = written(10);
  EXPECT_LT(written(60) / few, 9);
}

TEST(Sieve, KeepsEveryDistinctCrashThatFitsAndCountsTheRest) {
  CrashSieve sieve;
  const Bytes input(1U << 16);
  for (std::uint32_t edge = 0; edge < 1100; ++edge) {
    const Hit hit = make_hit(edge, 1);
    sieve.offer(input, {.signal = SIGSEGV, .trace = {&hit, 1}});
  }
  std::size_t kept = 0;
  for (; !sieve.empty(); sieve.settle(std::nullopt)) ++kept;
  EXPECT_GT(kept, 1000U);
  EXPECT_GT(sieve.dropped(), 0U);
  EXPECT_EQ(kept + sieve.dropped(), 1100U);
}

}  // namespace
}  // namespace beagle::test
