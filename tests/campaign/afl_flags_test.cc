#include <gmock/gmock.h>

#include "tests/support/workspace.h"

// AFL's flags and variables, and the command lines of the services that run AFL.
namespace beagle::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::Pair;
using testing::SizeIs;
using testing::StartsWith;

class AflFlags : public testing::Test {
 protected:
  std::string succeeds(const std::string& line) {
    const Finished finished = work_.shell(line);
    EXPECT_EQ(finished.status, 0) << line << "\n" << finished.output();
    return finished.output();
  }

  Workspace work_{"planted.c", "BUE"};
};

TEST_F(AflFlags, TheCommandLinesOfFuzzBenchMagmaOssFuzzAndClusterFuzzRunUnchanged) {
  std::filesystem::create_symlink(build_target("planted_harness.c", {"-fsanitize=fuzzer"}), work_ / "h");
  write_text(work_ / "dict", "\"BUG\"\n");
  const std::string common =
      "AFL_NO_UI=1 AFL_SKIP_CPUFREQ=1 AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1 AFL_SKIP_CRASHES=1 ";
  const std::pair<const char*, const char*> services[] = {
      {"out", "AFL_SHUFFLE_QUEUE=1 afl-fuzz -i seeds -o out -m none -t 1000+ -d -x dict -- ./h 2147483647"},
      {"out", "afl-fuzz -i seeds -o out -m none -t 1000+ -d -s -p -L0 -x dict -- ./h 2147483647"},
      {"out",
       "AFL_MAP_SIZE=2621440 AFL_FAST_CAL=1 AFL_DISABLE_TRIM=1 AFL_CMPLOG_ONLY_NEW=1 "
       "afl-fuzz -i seeds -o out -m none -t 1000+ -d -x dict -c ./h -x dict -- ./h 2147483647"},
      {"out", "afl-fuzz -m 100M -i seeds -o out -- ./h @@"},
      {"out", "afl-fuzz -m 100M -i seeds -o out -- ./target @@"},
      {"out",
       "AFL_MAP_SIZE=256000 AFL_DRIVER_DONT_DEFER=1 afl-fuzz -i seeds -o out -m none -c ./h -d -- ./h -"},
      {"out",
       "AFL_FORKSRV_INIT_TMOUT=30000 AFL_TRY_AFFINITY=1 AFL_IGNORE_PROBLEMS=1 "
       "afl-fuzz -c ./h -x dict -t 5000+ -i seeds -o out -x dict -- ./h"},
      {"out/default",
       "afl-fuzz -abinary -Pexplore -l2AT -L0 -Z -prare -c./h -Sdefault -iseeds -oout -mnone -xdict ./h "
       "2147483647"},
      {"out/default", "afl-fuzz -l2 -pfast -Sdefault -iseeds -oout -mnone -t5000+ ./h 2147483647"},
  };
  for (const auto& [folder, line] : services) {
    succeeds("rm -rf out; AFL_BENCH_UNTIL_CRASH=1 " + common + line);
    EXPECT_THAT(work_.saved(std::string{folder} + "/crashes"),
                Contains(Pair(StartsWith("id:000000,"), StartsWith("BUG"))))
        << line;
  }
  EXPECT_THAT(succeeds("afl-fuzz -E 10 -i- -oout ./h"),
              AllOf(HasSubstr("Resuming"), HasSubstr("out/default/queue")));
}

TEST_F(AflFlags, TuningFlagsGetOneNotice) {
  EXPECT_THAT(succeeds("AFL_NO_ARITH=1 afl-fuzz -i seeds -o out -E 10 -l 2 -Z -p mmopt ./target"),
              HasSubstr("Ignoring what only tunes other fuzzers: -l, -Z, -p mmopt, AFL_NO_ARITH.\n"));
  EXPECT_THAT(succeeds("afl-fuzz -V"), StartsWith("afl-fuzz (Beagle)"));
}

TEST_F(AflFlags, BlindFuzzingTakesAnyProgramAndItsEnvironmentAndExitCode) {
  succeeds(R"(AFL_BENCH_UNTIL_CRASH=1 AFL_CRASH_EXITCODE=7 AFL_TARGET_ENV='CODE=7 OTHER="a b"' \
      afl-fuzz -n -i seeds -o out -s 1 -E 2000 -t 5000 -- /bin/sh -c 'read -r line; test "$line" = BUE || exit $CODE')");
  EXPECT_THAT(work_.saved("out/crashes"), Contains(Pair(HasSubstr("sig:00"), Not("BUE"))));
}

TEST_F(AflFlags, CrashExplorationQueuesOnlyCrashes) {
  EXPECT_EQ(work_.shell("afl-fuzz -C -i seeds -o refused -E 100 ./target").status, 1);
  write_text(work_ / "seeds/seed", "BUGx");
  write_text(work_ / "dict", "\"NIL\"\n");
  succeeds("afl-fuzz -C -x dict -i seeds -o out -s 1 -E 1000 ./target");
  EXPECT_THAT(work_.saved("out/queue"),
              AllOf(SizeIs(2), Each(Pair(testing::_, testing::AnyOf(StartsWith("BUG"), StartsWith("NIL"))))));
  EXPECT_EQ(work_
                .shell("cp out/queue/id:000001* seeds; echo fine >seeds/a; AFL_EXIT_ON_SEED_ISSUES=1 "
                       "afl-fuzz -i seeds -o strict -E 9 ./target")
                .status,
            1);
}

TEST_F(AflFlags, ABitmapMakesItsCoverageOldNews) {
  succeeds(
      "afl-fuzz -i seeds -o first -s 1 -E 2000 ./target; afl-fuzz -B first/fuzz_bitmap -i seeds -o out -s 1 "
      "-E 500 ./target");
  EXPECT_GT(work_.saved("first/queue").size(), 2);
  EXPECT_THAT(work_.saved("out/queue"), SizeIs(1));
}

TEST_F(AflFlags, LengthLimitsHoldForWhatIsRunAndForWhatIsTrimmed) {
  write_text(work_ / "seeds/seed", "BUExxxx");
  succeeds("afl-fuzz -g 6 -G 8 -i seeds -o out -s 1 -E 5000 ./target");
  EXPECT_THAT(
      work_.saved("out/queue"),
      AllOf(SizeIs(testing::Gt(2)), Each(Pair(testing::_, SizeIs(AllOf(testing::Ge(6), testing::Le(8)))))));
}

TEST_F(AflFlags, VariablesThatNothingReadsAreNamedOnceAndAnEmptySwitchIsOff) {
  const std::string log = succeeds(
      "AFL_PYTHON_MODULE=m AFL_CUSTOM_MUTATOR_ONLY=1 AFL_NO_FORKSRV= AFL_FAST_CAL= AFL_USE_ASAN=1 "
      "afl-fuzz -i seeds -o out -s 1 -E 100 ./target");
  EXPECT_THAT(log,
              AllOf(HasSubstr("other fuzzers: AFL_PYTHON_MODULE.\n"),
                    HasSubstr("AFL_CUSTOM_MUTATOR_ONLY is ignored"), HasSubstr("All set and ready to roll")));
  EXPECT_EQ(work_.statistic("exec_mode"), "rewind");
  EXPECT_THAT(read_text(work_ / "out/fuzzer_setup"), HasSubstr("afl-fuzz -i seeds"));
}

TEST_F(AflFlags, StopVariablesEndACampaignThatFindsNothing) {
  for (const std::string variable : {"AFL_EXIT_ON_TIME=1", "AFL_BENCH_JUST_ONE=1"}) {
    EXPECT_THAT(succeeds("rm -rf out; " + variable + " afl-fuzz -i seeds -o out -V 100 ./target unread"),
                HasSubstr("(" + variable.substr(0, variable.find('=')) + ")"));
    EXPECT_THAT(work_.saved("out/crashes"), IsEmpty());
  }
}

}  // namespace
}  // namespace beagle::test
