#include <gmock/gmock.h>

#include "tests/support/workspace.h"

// Instances that exchange finds, through the real commands.
namespace beagle::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::Key;
using testing::Not;
using testing::Pair;
using testing::StartsWith;

class Syncing : public testing::Test {
 protected:
  /// Gives the output of a script whose every line must succeed. "fuzz" leaves the queue's files as they
  /// came.
  std::string succeed(const std::string& script) {
    const Finished finished = work_.shell(R"sh(set -e
      trap 'kill $(jobs -p) 2>/dev/null || true' EXIT
      export AFL_DISABLE_TRIM=1
      fuzz() { afl-fuzz -i seeds -o out -t 5000 "$@" -- ./target @@ >>log; }
      holds() { grep -rqx "$2" "out/$1/queue"; }
      statistic() { awk -v key="$2" '$1 == key { print $3 }' "out/$1/fuzzer_stats"; }
    )sh" + script);
    EXPECT_EQ(finished.status, 0) << script << "\n" << finished.output();
    return finished.out;
  }

  Workspace work_{"passwords.c", "xxxxxxxx"};
};

TEST_F(Syncing, WeAndAflPlusPlusImportEachOthersFinds) {
  if (!std::filesystem::exists("/usr/bin/afl-clang-fast"))
    GTEST_SKIP() << "Debian's afl++ package is not installed.";
  // Each side's dictionary has one password. AFL++ as a secondary reads only from a main instance that runs.
  succeed(R"sh(AFL_QUIET=1 /usr/bin/afl-clang-fast -o aflpp "$SOURCE/tests/targets/passwords.c"
    echo '"ours\x0a"' >ours.dict; echo '"theirs\x0a"' >theirs.dict
    afl-fuzz -i seeds -o out -M beagle -s 1 -x ours.dict -- ./target @@ >log &
    await holds beagle ours
    AFL_SKIP_CPUFREQ=1 AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1 AFL_IMPORT_FIRST=1 \
      /usr/bin/afl-fuzz -i seeds -o out -S aflpp -D -s 1 -t 5000 -x theirs.dict -- ./aflpp @@ >aflpp.log &
    await holds aflpp ours
    await holds beagle theirs
    test ! -e out/aflpp/is_main_node
    kill $(jobs -p); wait
    test ! -e out/beagle/is_main_node)sh");
  EXPECT_THAT(work_.saved("out/aflpp/queue"),
              Contains(Pair(HasSubstr("sync:beagle,src:"), StartsWith("ours"))));
  EXPECT_THAT(work_.saved("out/beagle/queue"),
              Contains(Pair(HasSubstr(",sync:aflpp,src:"), StartsWith("theirs"))));
}

TEST_F(Syncing, PositionsSurviveAResumeAndStartAgainWithAPeersNewCampaign) {
  EXPECT_EQ(succeed(R"sh(mkdir -p more out/afl/queue; echo ours >more/a
    echo third >out/afl/queue/id:000000,orig:a; echo third, again >out/afl/queue/id:000001,src:000000
    afl-fuzz -i more -o out -S peer -E 0 -- ./target @@ >log
    fuzz -S us -E 100; before=$(statistic us sync_runs)
    fuzz -S us -E 100; echo $(($(statistic us sync_runs) - before)) $(cat out/us/.synced/{afl,peer} | od -An -tu4)
    echo theirs >more/a; afl-fuzz -i more -o out -S peer --fresh -E 0 -- ./target @@ >log
    fuzz -S us -E 100)sh"),
            "0 2 1\n");
  EXPECT_THAT(work_.saved("out/us/queue"),
              AllOf(Contains(Pair(HasSubstr("sync:afl,src:000000"), "third\n")),
                    Contains(Pair(HasSubstr("sync:peer,src:000000"), "ours\n")),
                    Contains(Pair(HasSubstr("sync:peer,src:000000"), "theirs\n"))));
}

TEST_F(Syncing, AFileIsReadOnlyOnceItsWriterIsDoneAndOddOnesAreNoObstacle) {
  // "third" comes after the half-written files, so they have had every chance by the time it is in.
  succeed(R"sh(mkdir -p foreign/folder out/afl/queue; mkfifo foreign/pipe; : >foreign/empty
    truncate -s 2M foreign/large; ln -s nowhere foreign/link; echo crash >foreign/crash
    afl-fuzz -i seeds -o out -M us -F foreign -G 8 -- ./target @@ >log &
    exec 3>foreign/slow 4>out/afl/queue/id:000000,orig:slow
    printf the >&3; printf the >&4; await test -e out/us/fuzzer_stats
    echo third >out/afl/queue/id:000002,src:000000; await holds us third
    echo irs >&3; echo irs >&4; exec 3>&- 4>&-
    await holds us theirs; await grep -rq crash out/us/crashes
    kill $!; wait $!)sh");
  EXPECT_THAT(work_.saved("out/us/queue"), Not(Contains(Pair(HasSubstr("sync:"), "the"))));
  EXPECT_THAT(work_.saved("out/us/crashes"), Contains(Key(HasSubstr("sig:06,sync:foreign.0,"))));
}

TEST_F(Syncing, TheFinderTrimsAndWalksAnEntryUnlessAMainInstanceAsksToo) {
  EXPECT_EQ(
      succeed(
          R"sh(unset AFL_DISABLE_TRIM; mkdir more; printf 'ours\n%0200d' 0 >more/long; printf x >seeds/seed
    finder() { afl-fuzz -i more -o out -S finder -s 1 -t 5000 -E "$1" -- ./target @@ >log; }
    finder 0
    fuzz -S importer --classic -s 1 -E 20000; fuzz -M main --classic -s 1 -E 20000
    test -n "$(find out/importer/queue -name '*sync:finder*' -size 205c)"
    finder 20000; fuzz -S importer --classic -s 1 -E 5000
    cmp out/finder/queue/id:000000* out/importer/queue/*sync:finder,src:000000*
    find out/importer/queue -size 205c)sh"),
      "");
  // The seed of one byte takes a few hundred, and --classic finds no password of its own to walk.
  EXPECT_LT(std::stoi(succeed("statistic importer deterministic_runs")), 500);
  EXPECT_GT(std::stoi(succeed("statistic main deterministic_runs")), 500);
}

TEST_F(Syncing, AnImportNeedsAFreshProcessUnlessItsFinderSawTheSamePathInOne) {
  EXPECT_EQ(succeed(R"sh(echo '"ours\x0a"' >dict; fuzz -S finder -x dict -D -s 1 -E 3000; holds finder ours
    calibration() { fuzz -S "$1" -s 1 -E 20; statistic "$1" calibration_runs; }
    trusting=$(calibration a); rm -r out/a; sed -i 's/\t.*/\t00000000/' out/finder/.synced/own.journal
    doubting=$(calibration b); holds b ours; echo $((doubting - trusting - $(statistic b corpus_imported))))sh"),
            "0\n");
}

TEST_F(Syncing, SlurmNamesTasksButNotALoneCommand) {
  EXPECT_EQ(succeed(R"sh(export SLURM_JOB_ID=9 SLURM_NTASKS=2 SLURM_PROCID=0
    fuzz -E 1; SLURM_STEP_NUM_TASKS=1 fuzz -E 1; test -d out/queue; rm -r out
    export SLURM_STEP_NUM_TASKS=2
    fuzz -s 1 -E 1 -f input; SLURM_PROCID=1 fuzz -s 1 -E 1 -f input; fuzz -S mine -E 1
    SLURM_ARRAY_TASK_ID=7 fuzz -E 10 -j 2; SLURM_ARRAY_TASK_ID=7 SLURM_STEP_NUM_TASKS=1 fuzz -E 1
    SLURM_JOB_ID=10 SLURM_RESTART_COUNT=1 fuzz -s 1 -E 1 --fresh; test ! -e out/task0/previous
    test "$(statistic task0 random_seed)" != "$(statistic task1 random_seed)"
    echo $(LC_ALL=C ls out) *input)sh"),
            "array7 array7-task0 array7-task0-worker2 mine task0 task1 task0.input task1.input\n");
}

TEST_F(Syncing, ASlurmTaskKeepsEachRunsInputOutOfTheSharedFolder) {
  EXPECT_EQ(succeed(R"sh(export SLURM_STEP_NUM_TASKS=2 SLURM_PROCID=1; unset AFL_TMPDIR
    fuzz() { afl-fuzz -n -i seeds -o out -E 2 -t 5000 "$@" >>log; }
    fuzz -- /bin/sh -c 'echo "$0" >>places' @@; fuzz -j 2 -- /bin/sh -c 'readlink /proc/self/fd/0 >>places'
    test -d out/task1-worker2; cut -d/ -f1-3 places | sort -u)sh"),
            "/dev/shm\n");
}

TEST_F(Syncing, ALockFromAnotherHostIsRespectedAndARequeuedJobWaitsForIt) {
  // Such a lock shows only on the file.
  EXPECT_THAT(succeed(R"sh(fuzz -S us -E 1; printf '77\nnode9\n' >out/us/.state/owner
    exec 3>>out/us/.state/owner; flock 3
    fuzz -S us -E 1 2>&1 || echo refused
    (exec 3>&-; SLURM_RESTART_COUNT=1 fuzz -S us -E 1) &
    await grep -q Waiting log; exec 3>&-; wait $!)sh"),
              AllOf(HasSubstr("(process 77 on node9)"), HasSubstr("refused")));
}

}  // namespace
}  // namespace beagle::test
