#include <gmock/gmock.h>

#include "base/cores.h"
#include "tests/support/workspace.h"

// What afl-fuzz says, and how it takes signals.
namespace beagle::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class Console : public testing::Test {
 protected:
  /// Starts a campaign, runs `script` once it is under way, and gives afl-fuzz's own ending.
  Finished during_campaign(const std::string& script, const std::string& prefix = "") {
    return work_.shell("rm -f log; " + prefix + " afl-fuzz -i seeds -o out -V 100 -- ./target @@ >log &\n" +
                       "await grep -q Fuzzing log\n" + script +
                       "\nwait $!; status=$?; cat log; exit $status");
  }

  Finished on_terminal(const std::string& variables) {
    return work_.shell(
        "TERM=xterm " + variables +
        " script -qec 'stty rows 24 cols 80; afl-fuzz -i seeds -o out -E 3000 ./target @@' /dev/null");
  }

  Workspace work_{"planted.c", "xxxx"};
};

TEST_F(Console, EachMistakeGetsItsCauseARemedyAndStatusOne) {
  ASSERT_EQ(
      work_.shell("mkdir empty crashing; printf BUG >crashing/a; echo oops >text; cp text bad.so").status, 0);
  const std::pair<std::string, const char*> mistakes[] = {
      {"", "-i SEEDS is missing"},
      {"-i seeds -o out --frseh ./target", "--fresh"},
      {"-i seeds -o out ./missing", "'./missing'"},
      {"-i seeds -o out ./text", "'./text'"},
      {"-i seeds -o out ./seeds", "'./seeds'"},
      {"-i seeds -o out /bin/cat", "afl-cc"},
      {"-i seeds -o out --exec spawn /bin/cat", "afl-cc"},
      {"-i nowhere -o out ./target", "'nowhere'"},
      {"-i empty -o out --classic ./target", "'empty'"},
      {"-i crashing -o out ./target", "crash"},
      {"-i - -o out ./target", "resume"},
      {"-i seeds -o seeds ./target", "'seeds'"},
      {"-i seeds -o text ./target", "'text"},
      {"-i seeds -o out -x nowhere ./target", "'nowhere'"},
      {"-i seeds -o out --seed-scheduler best ./target", "differential, afl"},
      {"-i seeds -o out --mutation-scheduler ./bad.so ./target", "bad.so"},
      {"-i seeds -o out --mutation-scheduler static:text ./target", "'text'"},
  };
  for (const auto& [arguments, mention] : mistakes) {
    const Finished finished = work_.shell("rm -rf out; afl-fuzz -E 100 " + arguments);
    EXPECT_EQ(finished.status, 1) << arguments;
    EXPECT_THAT(finished.err, AllOf(StartsWith("afl-fuzz: error: "), HasSubstr(mention),
                                    ContainsRegex("\n  [^ ].*\n$"), Not(HasSubstr("Internal error"))))
        << arguments;
  }
}

TEST_F(Console, AFolderInUseIsRefused) {
  const Finished finished =
      during_campaign("afl-fuzz -i seeds -o out -E 1 ./target; echo second: $?; kill $!");
  EXPECT_THAT(finished.out, HasSubstr("second: 1"));
  EXPECT_THAT(finished.err, HasSubstr("'out'"));
}

TEST_F(Console, OffATerminalThereAreLogLinesAndNoEscapeCodes) {
  write_text(work_ / "seeds/\x1b[31mcrash", "BUG");
  write_text(work_ / "seeds/seed", "NIM");
  const Finished finished = work_.shell(R"(afl-fuzz -i seeds -o out -s 1 -E 3000 -T $'\e[2J' ./target @@)");
  EXPECT_EQ(finished.status, 0);
  EXPECT_THAT(finished.out,
              AllOf(HasSubstr("Warning: "), HasSubstr("in rewind mode"), HasSubstr("Crash: out/crashes/id:"),
                    HasSubstr("Stopped at the run limit")));
  EXPECT_EQ(finished.output().find_first_of("\x1b\r"), std::string::npos) << finished.output();
}

TEST_F(Console, ATargetThatNeverReadsItsInputGetsOneWarning) {
  const Finished finished = work_.shell(R"(afl-fuzz -i seeds -o out -V 100 -- ./target wrong-name >log &
      await grep -q 'No input has reached new code' log; kill $!; wait; grep -c Warning log)");
  EXPECT_EQ(finished.out, "1\n");
}

TEST_F(Console, ATerminalGetsTheScreenAndThenItsOwnBack) {
  const Finished finished = on_terminal("");
  EXPECT_EQ(finished.status, 0);
  const std::size_t enter = finished.out.find("\x1b[?1049h");
  const std::size_t leave = finished.out.find("\x1b[?25h\x1b[?1049l");
  ASSERT_TRUE(enter < leave && leave != std::string::npos) << finished.out;
  EXPECT_THAT(finished.out.substr(enter, leave - enter),
              AllOf(HasSubstr("rewind mode"), HasSubstr("Advice: ")));
  EXPECT_THAT(finished.out.substr(leave), HasSubstr("Stopped at the run limit"));
}

TEST_F(Console, TheScreenListsBugsAndAKeyShowsTheSchedulers) {
  write_text(work_ / "seeds/crash", "BUG");
  const Finished finished = work_.shell(R"(
      { await grep -aq ' at planted.c:' screen; printf s; await grep -aq 'Operator mix: darwin' screen; printf '\3'
        await grep -aq icanon screen; } |
      TERM=xterm script -qefc 'stty rows 24 cols 80; trap : INT; afl-fuzz -i seeds -o out ./target @@; stty -a' /dev/null >screen)");
  EXPECT_EQ(finished.status, 0);
  EXPECT_THAT(read_text(work_ / "screen"),
              AllOf(HasSubstr("Operator mix: darwin"), HasSubstr(" icanon "), HasSubstr(" echo ")));
}

TEST_F(Console, ASmallPlainTerminalIsResizedAndSuspended) {
  write_text(work_ / "user.sh", R"sh(await() { for _ in $(seq 3000); do "$@" && return; sleep 0.02; done; }
    entered_twice() { test "$(grep -ao '1049h' screen | wc -l)" -ge 2; }
    stty rows 20 cols 60
    terminal=$(tty)
    (await grep -aq 'Ctrl-C' screen; await test -e out/fuzzer_stats; cp screen small
     fuzzer=$(awk '$1 == "fuzzer_pid" { print $3 }' out/fuzzer_stats)
     stty -F "$terminal" rows 30 cols 100; await grep -aqE '^[^[:cntrl:]]{90}' screen
     kill -TSTP "$fuzzer"; await grep -aq 1049l screen; kill -CONT "$fuzzer"; await entered_twice
     kill -TERM "$fuzzer") &
    afl-fuzz -i seeds -o out ./target @@)sh");
  ASSERT_EQ(
      work_.shell("TERM=xterm NO_COLOR=1 LC_ALL=C script -qefc 'bash user.sh' /dev/null >screen").status, 0);
  // Of the title and the rules, which span the screen.
  const auto width = [&](const std::string& file) {
    return std::stoi(work_
                         .shell(R"(sed 's/\x1b\[[0-9;?]*[A-Za-z]//g; /Stopped at\|Stopped on/,$d' )" + file +
                                R"( | tr '\r' '\n' | grep -a -e '--' -e 'mode$' | wc -L)")
                         .out);
  };
  EXPECT_THAT(width("small"), AllOf(testing::Gt(40), testing::Le(60)));
  EXPECT_GT(width("screen"), 90);
  const std::string screen = read_text(work_ / "screen");
  EXPECT_THAT(screen, Not(ContainsRegex("\x1b\\[([0-9]+;)*[39][0-7]m"))) << "no colours";
  EXPECT_TRUE(std::all_of(screen.begin(), screen.end(), [](char letter) { return (letter & 0x80) == 0; }));
  EXPECT_NE(screen.find("\x1b[?1049h"), screen.rfind("\x1b[?1049h")) << "left for Ctrl-Z, and entered again";
  EXPECT_GT(screen.rfind("\x1b[?1049l"), screen.rfind("\x1b[?1049h"));
}

TEST_F(Console, TheScreenCanBeTurnedOff) {
  for (const char* variables : {"AFL_NO_UI=1 NO_COLOR=1", "TERM=dumb"}) {
    EXPECT_THAT(on_terminal(variables).out, AllOf(HasSubstr("Fuzzing 'target'"), Not(HasSubstr("\x1b"))))
        << variables;
  }
}

TEST_F(Console, SignalsStopACampaignInGoodOrder) {
  for (const std::string signal : {"INT", "TERM", "HUP"}) {
    const Finished finished =
        during_campaign("kill -USR1 $!; kill -" + signal + " $!", "env --default-signal=HUP");
    EXPECT_EQ(finished.status, 0) << signal;
    EXPECT_THAT(finished.out, HasSubstr("Stopped on request")) << signal;
  }
}

TEST_F(Console, ClosedOutputDoesNotEndACampaign) {
  for (const std::string redirection : {"| true", "<&- >&- 2>&-"}) {
    const std::string line =
        "set -o pipefail; rm -rf out; afl-fuzz -i seeds -o out -E 3000 ./target " + redirection;
    EXPECT_EQ(work_.shell(line).status, 0) << redirection;
    EXPECT_GE(std::stoull(work_.statistic("execs_done")), 3000) << redirection;
  }
}

TEST_F(Console, BindsToAFreeCoreOrSaysThatThereIsNone) {
  if (allowed_cores().size() < 2) GTEST_SKIP() << "with one core there is nothing to choose";
  const std::string script = "grep Cpus_allowed_list /proc/$!/status; kill $!";
  const auto bound = ContainsRegex("Cpus_allowed_list:\t[0-9]+\n");
  EXPECT_THAT(during_campaign(script).out, Not(bound));
  EXPECT_THAT(during_campaign(script, "env -u AFL_NO_AFFINITY").out,
              testing::AnyOf(bound, HasSubstr("No core is free")));
}

}  // namespace
}  // namespace beagle::test
