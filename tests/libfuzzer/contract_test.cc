// libFuzzer's command lines, files, output and exit statuses. Every test runs on clang's libFuzzer too, which
// is the oracle.

#include <array>

#include "tests/libfuzzer/harness_folder.h"

namespace beagle::test {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

class Contract : public ::testing::TestWithParam<Engine>, public HarnessFolder {
 protected:
  Contract() : HarnessFolder{GetParam(), "address"} {}

  /// Fuzzes from one seed that shows `fault`, without symbols, which are slow.
  std::string from_seed(const std::string& fault, const std::string& flags, int status) {
    return out("rm -f corpus/*; printf " + fault + " >corpus/seed; ASAN_OPTIONS=symbolize=0 FAULTS=" + fault +
                   " ./h -runs=20 corpus " + flags,
               status);
  }
};

TEST_P(Contract, CountsItsRunsExactlyAndSaysWhatItLoaded) {
  const std::string text =
      out("mkdir -p more/below; printf a >corpus/a; printf bbb >more/below/b; echo '\"x\"' >words;"
          "./h -- -seed=1337 -runs=4 -dict=words -print_final_stats=1 -nonsense=1 corpus more");
  for (const char* line :
       {"INFO: Seed: 1337\n", "INFO: Loaded 1 modules +\\([0-9]+ inline 8-bit counters\\): [0-9]+",
        "INFO: +1 files found in more\n",
        "INFO: seed corpus: files: 2 min: 1b max: 3b total: 4b rss: [0-9]+Mb\n", "Dictionary: 1 entries\n",
        "#3\tINITED cov: [0-9]+ ft: [0-9]+ corp: 2/4b exec/s: [0-9]+ rss: [0-9]+Mb\n",
        "#4\tDONE   cov: [0-9]+ ft: [0-9]+ corp: [0-9]/[0-9]+b lim: [0-9]+ exec/s: ",
        "Done 4 runs in [0-9]+ second",
        "stat::number_of_executed_units: 4\nstat::average_exec_per_sec: +[0-9]+\nstat::new_units_added: ",
        "stat::new_units_added: +[01]\nstat::slowest_unit_time_sec: +0\nstat::peak_rss_mb: +[0-9]+\n",
        "WARNING: unrecognized flag '-nonsense=1'"}) {
    EXPECT_THAT(text, ContainsRegex(line));
  }
  for (const std::string runs : {"2", "3", "9", "300", "5001"})
    EXPECT_THAT(out("./h -seed=1 -runs=" + runs), HasSubstr("Done " + runs + " runs"));
}

TEST_P(Contract, AddsItsFindsToTheFirstFolderAndRepeatsThemForASeed) {
  out("mkdir more again; printf zzzzzz >more/seed; ./h -seed=1 -runs=20000 corpus more 2>log &&"
      "grep -q '^#[0-9]*.NEW    cov: ' log && [ $(ls corpus | wc -l) -ge 2 ] && [ $(ls more) = seed ] &&"
      "for file in corpus/*; do named $file || exit; done && head -qc1 corpus/* | grep -aq b &&"
      "./h -seed=1 -runs=20000 again more && diff -r corpus again");
}

TEST_P(Contract, StopsAtTheFirstFaultWithItsSymbolisedReport) {
  const std::string text = out("FAULTS=OVER ./h -seed=1 -runs=2000000 -print_final_stats=1 corpus", 1);
  EXPECT_THAT(
      text, AllOf(ContainsRegex("ERROR: AddressSanitizer: heap-buffer-overflow"),
                  ContainsRegex("#0 0x[0-9a-f]+ in misuse_memory [^\n]*libfuzzer_faults.c:[0-9]+"),
                  HasSubstr("artifact_prefix='./'; Test unit written to ./crash-"), HasSubstr("Base64: T1ZF"),
                  HasSubstr("stat::number_of_executed_units"), Not(HasSubstr("Done "))));
  EXPECT_EQ(text.find("ERROR: Addr"), text.rfind("ERROR: Addr"));
  out("named crash-* && [ $(head -c4 crash-*) = OVER ]");
  EXPECT_THAT(out("FAULTS=OVER ASAN_OPTIONS=exitcode=9:symbolize=0 ./h -runs=100 crash-*", 9),
              AllOf(HasSubstr("Running 1 inputs 100 time(s) each"), HasSubstr("Running: crash-")));
  EXPECT_THAT(out("./h -runs=1 crash-*"),
              AllOf(HasSubstr("Executed crash-"), HasSubstr("fuzzing was not performed")));
}

TEST_P(Contract, NamesEachKindOfFaultAndEndsWithItsStatus) {
  const auto names = [](const std::string& error, const std::string& file) {
    return AllOf(HasSubstr(error), HasSubstr("Test unit written to " + file));
  };
  EXPECT_THAT(from_seed("BOOM", "", 77), names("ERROR: libFuzzer: deadly signal", "./crash-"));
  EXPECT_THAT(from_seed("EXIT", "-error_exitcode=5 -artifact_prefix=corpus/my-", 5),
              names("ERROR: libFuzzer: fuzz target exited", "corpus/my-crash-"));
  EXPECT_THAT(from_seed("EDIT", "-exact_artifact_path=exact", 77),
              names("fuzz target overwrites its const input", "exact\n"));
  EXPECT_EQ(out("cat exact"), "EDIT");
  EXPECT_THAT(from_seed("HUGE", "-malloc_limit_mb=200", 71),
              names("out-of-memory (malloc(314572800))", "./oom-"));
  EXPECT_THAT(from_seed("GROW", "-rss_limit_mb=100", 71), names("out-of-memory (used: ", "./oom-"));
  EXPECT_THAT(out("FAULTS=NONE ASAN_OPTIONS=symbolize=0 ./h -runs=2", 77),
              names("deadly signal", "./crash-da39a3ee5e6b4b0d3255bfef95601890afd80709"));
}

TEST_P(Contract, ReportsATimeout) {
  EXPECT_THAT(out("printf a >corpus/a; printf HANG >corpus/b; FAULTS=HANG ./h -runs=9 -timeout=1 corpus", 70),
              AllOf(HasSubstr("ERROR: libFuzzer: timeout after"), HasSubstr(" in LLVMFuzzerTestOneInput "),
                    HasSubstr("written to ./timeout-")));
}

TEST_P(Contract, FindsALeakUnlessToldNotTo) {
  EXPECT_THAT(
      out("FAULTS=LEAK ASAN_OPTIONS=symbolize=0 ./h -seed=1 -runs=2000000 corpus", 77),
      AllOf(HasSubstr("ERROR: LeakSanitizer: detected memory leaks"), HasSubstr("written to ./leak-")));
  out("! grep -q ^LEAK corpus/* && printf LEAK >corpus/seed &&"
      "FAULTS=LEAK ASAN_OPTIONS=leak_check_at_exit=0 ./h -runs=100 -detect_leaks=0 corpus");
  EXPECT_THAT(shell("FAULTS=VOID ASAN_OPTIONS=symbolize=0 ./h -runs=100").err,
              HasSubstr("detected memory leaks"));
}

TEST_P(Contract, KeepsToItsLengthAlphabetAndDictionary) {
  out("export ASAN_OPTIONS=symbolize=0; printf 'longer than ten bytes' >corpus/seed;"
      "FAULTS='LONG HIGH' ./h -seed=1 -runs=20000 -max_len=10 -only_ascii=1 corpus");
  out("FAULTS=HIGH ASAN_OPTIONS=symbolize=0 ./h -seed=1 -runs=20000", 77);
  out("FAULTS=WORD ./h -seed=1 -runs=30000 -len_control=0");
  out("echo '\"lantern\"' >words; FAULTS=WORD ASAN_OPTIONS=symbolize=0 ./h -seed=1 -runs=30000 "
      "-len_control=0 -dict=words",
      77);
}

TEST_P(Contract, ShowsOrSilencesTheTargetButNeverAReport) {
  EXPECT_THAT(from_seed("TALK", "", 0), AllOf(HasSubstr("to stdout"), HasSubstr("to stderr")));
  EXPECT_THAT(from_seed("TALK", "-close_fd_mask=1", 0),
              AllOf(Not(HasSubstr("to stdout")), HasSubstr("to stderr")));
  EXPECT_THAT(from_seed("TALK", "-close_fd_mask=3", 0),
              AllOf(Not(HasSubstr("to std")), HasSubstr("Done 20")));
  EXPECT_THAT(from_seed("OVER", "-close_fd_mask=3", 1), HasSubstr("heap-buffer-overflow"));
  EXPECT_THAT(from_seed("BOOM", "-close_fd_mask=3", 77), HasSubstr("SUMMARY: libFuzzer: deadly signal"));
}

TEST_P(Contract, LeavesAHarnessItsOwnArguments) {
  out("printf BOOM >corpus/seed; export ASAN_OPTIONS=symbolize=0; ./h -runs=9 corpus --boom", 77);
  out("./h -runs=9 corpus -ignore_remaining_args=1 absent -runs=x");
}

TEST_P(Contract, MergesWhatIsNewAndGoesOnAfterACrash) {
  const std::string text =
      out("mkdir -p one two/below; printf a >corpus/old; printf a >one/same; printf bb >two/below/short;"
          "printf BOOM >one/crash; FAULTS=BOOM ASAN_OPTIONS=symbolize=0 ./h -merge=1 corpus one two");
  EXPECT_THAT(text, ContainsRegex(
                        "MERGE-OUTER: 1 new files with [0-9]+ new features added; [1-9] new coverage edges"));
  EXPECT_EQ(out("cat corpus/old; rm corpus/old; named corpus/* && cat corpus/* crash-*"), "abbBOOM");
}

TEST_P(Contract, MinimisesAndCleansesACrash) {
  const std::string start = "export FAULTS=OVER ASAN_OPTIONS=symbolize=0; printf OVERlong >big;";
  EXPECT_THAT(out(start + "./h -minimize_crash=1 -seed=1 -runs=2000 -exact_artifact_path=small big"),
              HasSubstr("CRASH_MIN: failed to minimize beyond small (4 bytes)"));
  out(start + "./h -cleanse_crash=1 -exact_artifact_path=clean big");
  EXPECT_EQ(out("cat small clean"), "OVEROVER    ");
  EXPECT_THAT(out("./h -minimize_crash=1 -runs=10 big", 1), HasSubstr("the input big did not crash"));
}

TEST_P(Contract, RunsJobsWithALogForEach) {
  EXPECT_THAT(out("./h -jobs=3 -workers=2 -runs=100 corpus"), HasSubstr("Job 2 exited with exit code 0"));
  EXPECT_EQ(out("grep -l 'Done 100 runs' fuzz-*.log"), "fuzz-0.log\nfuzz-1.log\nfuzz-2.log\n");
  from_seed("BOOM", "-jobs=1 -workers=1", 1);
}

TEST_P(Contract, ForksAndGoesOnAfterACrashOnlyIfAsked) {
  const std::string start =
      "export FAULTS=HIGH ASAN_OPTIONS=symbolize=0; printf a >corpus/a; ./h -seed=1 -fork=1 corpus ";
  EXPECT_THAT(out(start + "-runs=100000", 77), HasSubstr("INFO: exiting: 77"));
  // libFuzzer ends with its last job's status.
  EXPECT_THAT(shell("rm crash-*;" + start + "-ignore_crashes=1 -runs=300").err,
              ContainsRegex("oom/timeout/crash: 0/0/([2-9]|1[0-9])"));
  out("ls crash-*");
}

TEST_P(Contract, EndsAtItsTimeOrWhenInterrupted) {
  EXPECT_THAT(out("./h -max_total_time=1"), ContainsRegex("Done [0-9]+ runs in [1-9] second"));
  EXPECT_THAT(out("./h -seed=1 2>log & until grep -q INITED log; do sleep 0.02; done; kill $!; wait $!; s=$?;"
                  "cat log; exit $s",
                  72),
              HasSubstr("libFuzzer: run interrupted; exiting"));
}

TEST_P(Contract, RefusesMissingFoldersAndExplainsItself) {
  for (const std::string words : {"absent", "-artifact_prefix=absent/ corpus"})
    EXPECT_THAT(out("./h -runs=1 " + words, 1), HasSubstr("The required directory \"absent"));
  out("./h -runs=1 -create_missing_dirs=1 -artifact_prefix=found/ made && ls -d found made");
  EXPECT_THAT(out("./h -help=1"), ContainsRegex("\n rss_limit_mb[ \t]+2048"));
}

std::string name_of(const ::testing::TestParamInfo<Engine>& test) {
  return std::array{"libFuzzer", "archive", "afl_cc"}.at(static_cast<std::size_t>(test.param));
}

INSTANTIATE_TEST_SUITE_P(, Contract, ::testing::Values(Engine::kLibFuzzer, Engine::kArchive), name_of);

class Mutators : public ::testing::TestWithParam<Engine>, public HarnessFolder {
 protected:
  Mutators() : HarnessFolder{GetParam(), "", "libfuzzer_mutators.c"} {}
};

TEST_P(Mutators, AreTheOnlyOnesUsedAndHaveTheDictionary) {
  const std::string start =
      "printf '\\013\\014' >corpus/seed; echo '\"MARZIPAN\"' >words; ./h -seed=1 -runs=300000 -dict=words "
      "corpus; head -c99 crash-* | "
      "wc -c";
  EXPECT_THAT(out("export STRICT=1 GOAL=MARZIPAN;" + start), ContainsRegex("abort[^\n]*\n[^\n]* in test "));
  EXPECT_THAT(out("rm crash-*; export STRICT=1 GOAL=joined;" + start), ::testing::StartsWith("34\n"));
}

INSTANTIATE_TEST_SUITE_P(, Mutators, ::testing::Values(Engine::kLibFuzzer, Engine::kArchive, Engine::kAflCc),
                         name_of);

}  // namespace
}  // namespace beagle::test
