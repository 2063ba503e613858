#include <gmock/gmock.h>

#include "base/error.h"
#include "tests/support/workspace.h"
#include "tools/compare/harvest.h"
#include "tools/compare/slurm.h"

namespace beagle::compare {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

/// The folder of a fuzzer that ran for 10 seconds.
class Harvesting : public testing::Test {
 protected:
  void save(const std::string& name, std::chrono::seconds when = {}, const std::string& text = "x") {
    test::write_text(command_.finds / name, text);
    fs::last_write_time(command_.finds / name, command_.start + when);
  }

  static auto found(const std::string& name, double seconds, double runs) {
    return testing::FieldsAre(testing::Property(&fs::path::filename, fs::path{name}),
                              testing::FieldsAre(seconds, runs));
  }

  TemporaryDirectory folder_;
  FinishedCommand command_{folder_.path() / "out", folder_.path() / "log",
                           std::chrono::floor<std::chrono::seconds>(fs::file_time_type::clock::now()), 10};
};

TEST_F(Harvesting, OurOwnLogDatesTheFindsAndTheBudgetCutsThemOff) {
  for (const char* name : {"queue/id:0,orig:a", "queue/id:1", "queue/id:2", "crashes/id:0", "hangs/id:0"})
    save(name, 9s);
  save("fuzzer_stats", 9s, "execs_done        : 1003\n");
  save("finds.csv", 9s,
       "time_ms,runs,folder,id,stage\n500,70,queue,1,havoc\n750,90,crashes,0,havoc\n9000,1001,queue,2,"
       "havoc\n");
  const Haul result = harvest(command_, {Budget::Unit::kRuns, 1000});
  EXPECT_EQ(result.runs, 1003);
  EXPECT_THAT(result.corpus, ElementsAre(found("id:0,orig:a", 0, 0), found("id:1", 0.5, 70)));
  EXPECT_THAT(result.crashes, ElementsAre(found("id:0", 0.75, 90)));
}

TEST_F(Harvesting, AflPlusPlusNamesDateTheFinds) {
  save("default/queue/id:1,time:2500,execs:40,op:havoc", 9s);
  for (const char* name : {"queue/.state/auto_extras/a", "crashes/README.txt", "plot_data"})
    save(std::string{"default/"} + name);
  const Haul result = harvest(command_, {Budget::Unit::kSeconds, 10});
  EXPECT_THAT(result.corpus, ElementsAre(found("id:1,time:2500,execs:40,op:havoc", 2.5, 40)));
  EXPECT_TRUE(result.crashes.empty());
}

TEST_F(Harvesting, AFlatCorpusIsDatedByItsFilesAndCountedByItsLog) {
  save("aa", 5s);
  save("bb", 1s);
  save("crash-cc", 10s);
  save("timeout-dd", 2s);
  test::write_text(command_.log, "#2\tINITED cov: 3\n#800\tNEW cov: 9\n    #9000 0x55 in main\n");
  const Haul result = harvest(command_, {Budget::Unit::kSeconds, 10});
  EXPECT_THAT(result.corpus, ElementsAre(found("bb", 1, 80), found("aa", 5, 400)));
  EXPECT_THAT(result.crashes, ElementsAre(found("crash-cc", 10, 800)));
  EXPECT_TRUE(result.has_artifact);
}

class Comparing : public testing::Test {
 protected:
  test::Finished compare(const std::string& options) {
    return work_.shell("afl-compare -i seeds -o study " + options + " -- ./target @@");
  }
  std::string file(const std::string& name) { return test::read_text(work_ / "study" / name); }

  test::Workspace work_{"planted.c", "xxxx"};
};

TEST_F(Comparing, FindsThatFuzzingBeatsDoingNothing) {
  test::write_text(work_ / "words", "\"BUG\"\n\"NIL\"\n\"BU\"\n");
  const test::Finished finished =
      compare("-E 2000 -n 4 --command 'idle=: {out} {runs}' --config 'words=-d -x words'");
  ASSERT_EQ(finished.status, 0) << finished.output();
  EXPECT_THAT(finished.out,
              AllOf(HasSubstr("words has significantly more edges than idle"), HasSubstr(": abort in "),
                    HasSubstr(": null-dereference in "), Not(HasSubstr("\x1b"))));
  EXPECT_THAT(file("comparisons.csv"),
              ContainsRegex("edges,words,idle,yes,[0-9.]+,[0-9]+,16,1,0.02857[0-9]*,.*a is better"));
  EXPECT_THAT(file("summary.csv"),
              AllOf(HasSubstr("words,bugs,4,2,2,2,2,2\n"), HasSubstr("idle,bug-1,4,inf,")));
  EXPECT_THAT(file("trials.csv"), ContainsRegex("\nwords,4,4,[0-9]+,[0-9]+,[0-9]+,2,20[0-9][0-9],"));
  EXPECT_THAT(file("bugs.csv"), ContainsRegex("\"trials/words/1/out/crashes/id:000000,sig:"));
  EXPECT_THAT(file("report.html"), HasSubstr("words has significantly more edges than idle"));
}

TEST_F(Comparing, BelievesOnlyWhatReplayShows) {
  const test::Finished finished = compare(
      "-V 60 -n 1 --command 'honest=printf BUx >{out}/a' --command 'boastful=cd {out}; printf BUy >a; printf "
      "BUz >b; "
      "printf BUG >crash-1; printf BUGS >crash-2; printf fine >crash-3; exit 77'");
  ASSERT_EQ(finished.status, 0) << finished.output();
  EXPECT_THAT(file("comparisons.csv"),
              ContainsRegex("edges,boastful,honest,yes,[0-9]+,[0-9]+,0.5,0.5,1,1,not significant"));
  EXPECT_THAT(file("trials.csv"), ContainsRegex("\nboastful,1,1,[0-9]+,2,2,1,,"));
  EXPECT_THAT(finished.out,
              AllOf(HasSubstr("1 saved crash did not crash"), HasSubstr("1 trial ended early")));
}

TEST_F(Comparing, InterleavesTrialsAndContinuesWhereItWasInterrupted) {
  const std::string command =
      R"(afl-compare -i seeds -o study -V 100 -n 3 -j 1 --command 'a=: {out}; echo a{seed} >>order' \
      --command 'b=: {out}; echo b{seed} >>order; test {seed} != 2 || test -e resumed || sleep 100' ./target)";
  const test::Finished first = work_.shell(command + " & await grep -q b2 order; kill -INT $!; wait $!");
  EXPECT_EQ(first.status, 130);
  EXPECT_THAT(first.out, HasSubstr("Stopped with 2 of 6 trials done"));
  EXPECT_FALSE(fs::exists(work_ / "study/report.html"));
  const test::Finished second = work_.shell("touch resumed; " + command);
  EXPECT_EQ(second.status, 0) << second.output();
  EXPECT_EQ(work_.shell("xargs <order").out, "a1 b1 b2 b2 a2 a3 b3\n");
}

TEST_F(Comparing, StopsAFuzzerThatDoesNotKnowTheTimeAndAllThatItLeaves) {
  test::write_text(work_ / "daemon", "echo $$ >pid; exec sleep 100\n");
  const test::Finished finished = compare(
      "-V 1 -n 1 --command 'endless=: {out}; sleep 100' "
      "--command 'untidy=: {out} {seconds}; setsid sh daemon & until test -s pid; do sleep 0.01; done'");
  ASSERT_EQ(finished.status, 0) << finished.output();
  EXPECT_THAT(file("trials.csv"), ContainsRegex("\nendless,1,1,[0-9]+,0,0,0,,[1-9]\\."));
  EXPECT_EQ(work_.shell("test -s pid && ! test -e /proc/$(cat pid)").status, 0);
}

TEST_F(Comparing, NeverMixesTrialsOfDifferentConditions) {
  ASSERT_EQ(compare("-E 50 -n 1 --config a").status, 0);
  EXPECT_THAT(compare("-E 50 -n 2 --config a --config b=-d").out, HasSubstr("Running 3 trials"));
  EXPECT_THAT(compare("-E 60 --config a").err, HasSubstr("another budget"));
  EXPECT_THAT(compare("-E 50 --config a=-d").err, HasSubstr("another definition"));
  fs::resize_file(work_ / "study/trials/b/1/result", 40);
  EXPECT_THAT(compare("-E 50 --config b=-d").err, HasSubstr("Delete it to run that trial again"));
  test::write_text(work_ / "seeds/more", "yyyy");
  EXPECT_THAT(compare("-E 50 --config a").err, HasSubstr("another set of seeds"));
}

TEST_F(Comparing, FailuresAreExplained) {
  const std::pair<std::string, const char*> mistakes[] = {
      {"-i seeds -o study --command 'a=: {out}; echo no such thing; exit 3' ./target",
       "status 3.*\\| no such thing"},
      {"-i seeds -o study --config 'a=-x nowhere' ./target", "Trial 1 of 'a' failed.*nowhere"},
      {"-i seeds -o study --config a /bin/cat", "afl-cc"},
      {"-i nowhere -o study --config a ./target", "no inputs in 'nowhere'"},
      {"-i seeds -o seeds --config a ./target", "holds no comparison"},
  };
  for (const auto& [arguments, pattern] : mistakes) {
    const test::Finished finished = work_.shell("afl-compare -V 1 -n 1 " + arguments);
    EXPECT_EQ(finished.status, 1) << arguments;
    EXPECT_THAT(finished.err, ContainsRegex(pattern));
  }
}

TEST(Slurm, TheLowerOfItsLimitsBoundsAnArray) {
  EXPECT_EQ(slurm::largest_array_in("MaxArraySize   = 40001\nMaxJobCount = 7\n"), 40001);
  EXPECT_EQ(slurm::largest_array_in("MaxArraySize = 900\nSchedulerParameters = a,max_array_tasks=50,b\n"),
            50);
  EXPECT_EQ(slurm::largest_array_in("MaxArraySize"), 1001);
  EXPECT_THROW(static_cast<void>(slurm::largest_array_in("MaxArraySize = 0\n")), UserError);
}

/// With mock-slurm.sh, whose arrays hold three tasks.
class OnSlurm : public Comparing {
 protected:
  OnSlurm() {
    fs::create_directory(work_ / "mock");
    for (const char* name : {"sbatch", "squeue", "scontrol"})
      fs::create_symlink(test::source_path("tests/compare/mock-slurm.sh"), work_ / "mock" / name);
  }

  /// In `script`, "compare" is afl-compare with the options given here.
  test::Finished shell(const std::string& options, const std::string& script) {
    return work_.shell("PATH=$PWD/mock:$PATH; compare() { exec afl-compare \"$@\" -i seeds -o study " +
                       options + " ./target; }; " + script);
  }
  std::string submissions() { return test::read_text(work_ / "mock/submissions"); }
  std::string order() { return work_.shell("sort order | xargs").out; }

  const std::string counting_ = "-V 9 -n 2 --command 'a=: {out}; echo a{seed} >>order'";
};

TEST_F(OnSlurm, GivesTheResultsOfALocalRunWhateverTheNames) {
  const test::Finished finished = shell("", R"sh(set -e; odd=$'%j "$(touch bad)\'\n#SBATCH'
      study() { afl-compare -i seeds -E 600 -n 2 --config a --config b=-d --common '-t 1000' "$@" ./target; }
      study -o here; study -o "$odd" --slurm -j 2
      diff <(cut -d, -f1-8 here/trials.csv) <(cut -d, -f1-8 "$odd/trials.csv")
      test -d "$odd/trials/b/2/out/queue"; test -s "$odd/report.html"; test -z "$(find . -name bad)")sh");
  ASSERT_EQ(finished.status, 0) << finished.output();
  EXPECT_THAT(submissions(), ContainsRegex("--array=0-2%2 .*--array=0-0%2 .*--dependency=afterany:1 "));
}

TEST_F(OnSlurm, ContinuesWithoutSubmittingOrRunningAnythingTwice) {
  const test::Finished first =
      shell(counting_,
            "touch mock/held; compare --slurm >said & await grep -q 'as job 1' said; kill -INT $!; wait $!");
  EXPECT_EQ(first.status, 130);
  EXPECT_THAT(test::read_text(work_ / "said"), HasSubstr("scancel 1\n"));
  EXPECT_THAT(shell(counting_, "compare").err, HasSubstr("Slurm still has trials"));
  const test::Finished second = shell(counting_, R"(export SQUEUE_PARTITION=other; compare --slurm >said &
      await grep -q '2 on Slurm' said; touch mock/silent mock/twice; await grep -q 'Waiting for Slurm' said
      rm mock/held; wait $!)");
  EXPECT_EQ(second.status, 0) << second.output();
  EXPECT_EQ(second.out, "");
  EXPECT_EQ(std::ranges::count(submissions(), '\n'), 1);
  EXPECT_EQ(order(), "a1 a2\n");
}

TEST_F(OnSlurm, FindsAJobThatSbatchNeverConfirmed) {
  EXPECT_THAT(shell(counting_, "touch mock/timeout; compare --slurm").err, HasSubstr("Socket timed out"));
  EXPECT_EQ(shell(counting_, "compare --slurm").status, 0);
  EXPECT_EQ(std::ranges::count(submissions(), '\n'), 1);
}

TEST_F(OnSlurm, GivesAFailedTaskOneMoreTryAndKeepsTheRest) {
  const std::string options =
      "-V 9 -n 3 --command 'a=: {out}; echo a{seed} >>order; echo out of luck; "
      "case {seed} in 2) ! mkdir tried;; 3) test -e mended;; esac'";
  const test::Finished first = shell(options, "compare --slurm");
  EXPECT_EQ(first.status, 1);
  EXPECT_THAT(first.err, ContainsRegex("1 trial has no result.*trial 3 of 'a' ended as FAILED.*out of luck"));
  EXPECT_EQ(order(), "a1 a2 a2 a3 a3\n");
  EXPECT_EQ(shell(options, "touch mended; compare --slurm").status, 0);
  EXPECT_EQ(order(), "a1 a2 a2 a3 a3 a3\n");
}

TEST_F(OnSlurm, ACancelledTaskIsNotSubmittedAgain) {
  const test::Finished finished = shell(counting_, R"(touch mock/held; compare --slurm >said &
      await grep -q 'as job 1' said; echo CANCELLED >state; mv state mock/jobs/1-0; rm mock/held; wait $!)");
  EXPECT_THAT(finished.err, HasSubstr("trial 1 of 'a' ended as CANCELLED"));
  EXPECT_EQ(order(), "a2\n");
}

TEST_F(OnSlurm, AMissingOrRefusingSlurmIsExplained) {
  EXPECT_THAT(shell(counting_, "PATH=$BIN; compare --slurm").err, HasSubstr("Cannot find Slurm's sbatch"));
  EXPECT_THAT(shell(counting_, "touch mock/refuse; compare --slurm").err,
              ContainsRegex("Slurm refused.*Invalid account.*SBATCH_ACCOUNT"));
}

}  // namespace
}  // namespace beagle::compare
