// Everyday accidents, through the real commands. The executors' and the storage's own tests go into more
// detail.

#include <gmock/gmock.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "tests/support/workspace.h"

namespace beagle::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::Not;
using testing::Pair;
using testing::StartsWith;

class Accident : public testing::Test {
 protected:
  std::string expect_status(int status, const std::string& script) {
    const Finished finished = work_.shell(script);
    EXPECT_EQ(finished.status, status) << script << "\n" << finished.output();
    return finished.output();
  }

  void use(const std::string& target, const std::vector<std::string>& flags = {"-O1"}) {
    std::filesystem::remove(work_ / "target");
    std::filesystem::create_symlink(build_target(target, flags), work_ / "target");
  }

  Workspace work_{"planted.c", "BUE"};
};

TEST_F(Accident, KillsAtRandomMomentsLoseNothing) {
  EXPECT_THAT(expect_status(0, R"(BENCH_BEAGLE=$BIN/.. "$SOURCE/bench/soak.sh" 12 7)"),
              HasSubstr("nothing lost"));
}

TEST_F(Accident, AMistypedSeedFolderDeletesNothingAndNewSeedsJoinAResume) {
  expect_status(0, "afl-fuzz -i seeds -o out -s 1 -D -E 3000 -- ./target @@");
  const auto queue = work_.saved("out/queue");
  const auto crashes = work_.saved("out/crashes");
  ASSERT_THAT(crashes, Not(IsEmpty()));
  EXPECT_THAT(expect_status(1, "afl-fuzz -i sedes -o out -- ./target @@"), HasSubstr("'sedes'"));
  EXPECT_EQ(work_.saved("out/queue"), queue);

  use("planted.c", {"-O0"});
  expect_status(0, "printf NIX >seeds/new; afl-fuzz -i seeds -o out -E 1 -- ./target @@");
  EXPECT_THAT(work_.saved("out/queue"),
              AllOf(IsSupersetOf(queue), Contains(Pair(HasSubstr("orig:new"), "NIX"))));
  EXPECT_EQ(work_.saved("out/crashes"), crashes);
  EXPECT_EQ(work_.statistic("stability"), "100.00%") << "a rebuilt target is calibrated anew";
}

TEST_F(Accident, AFullDiskStopsTheCampaignAndItResumesLater) {
  if (work_.shell("unshare -rm mount -t tmpfs none seeds").status != 0) {
    GTEST_SKIP() << "Making a small disk needs a mount namespace, which this machine refuses.";
  }
  write_text(work_ / "fill.sh", R"sh(mount -t tmpfs -o size=1m none disk
    afl-fuzz -i seeds -o disk/out -s 1 -E 1 -- ./target @@
    cat /dev/zero >disk/ballast
    afl-fuzz -i seeds -o disk/out -D -E 3000 -- ./target @@; echo "full: $?"
    echo "empty files: $(find disk/out -name 'id:*' -size 0 | wc -l)"
    mount -o remount,ro disk
    afl-fuzz -i seeds -o disk/out -E 3000 -- ./target @@; echo "read-only: $?"
    mount -o remount,rw disk && rm disk/ballast
    afl-fuzz -i seeds -o disk/out -D -E 3000 -- ./target @@ && cp -r disk/out out)sh");
  EXPECT_THAT(expect_status(0, "mkdir disk; unshare -rm bash fill.sh"),
              AllOf(HasSubstr("No space left on device"), HasSubstr("full: 1"), HasSubstr("empty files: 0"),
                    HasSubstr("Read-only file system"), HasSubstr("read-only: 1")));
  EXPECT_THAT(work_.saved("out/crashes"), Contains(Pair(HasSubstr("sig:06"), StartsWith("BUG"))));
}

TEST_F(Accident, AVanishedOutputFolderIsAnError) {
  EXPECT_THAT(expect_status(1, R"(afl-fuzz -i seeds -o out -- ./target @@ &
                                  await test -e out/fuzzer_stats; mv out gone; wait $!)"),
              HasSubstr("No such file or directory"));
}

TEST_F(Accident, DamagedStateIsRebuiltAndNewerStateIsLeftAlone) {
  expect_status(0, "afl-fuzz -i seeds -o out -s 1 -E 3000 -- ./target @@");
  EXPECT_THAT(
      expect_status(0, "truncate -s 99 out/.state/campaign; afl-fuzz -i - -o out -E 10 -- ./target @@"),
      HasSubstr("is damaged; rebuilding it"));
  EXPECT_GT(std::stoi(work_.statistic("execs_done")), 3000);
  EXPECT_THAT(expect_status(0, R"(printf 'BEAGLES\n\x63\0\0\0' >out/.state/campaign; cp -r out copy
                                  ! afl-fuzz -i seeds -o out -- ./target @@ && diff -r out copy)"),
              HasSubstr("A newer release wrote it"));
}

TEST_F(Accident, OddSeedsAreUsedOrNamed) {
  use("endings.c");
  const std::string output = expect_status(0, R"sh(cd seeds; mkdir -p 'a folder/deeper'
    printf x1 >'a folder/deeper/naïve 種'; printf x2 >"$(printf 'n%.0s' {1..255})"; printf x3 >../outside
    ln -s ../outside link; ln -s loop loop; ln -s .. 'a folder/up'; mkfifo pipe; : >empty
    printf a >crashes; printf h >hangs; head -c 2000000 /dev/zero >huge; cd ..
    afl-fuzz -i seeds -o out -t 100 -E 1 -- ./target)sh");
  for (const char* line :
       {"loop' cannot be read", "pipe' is not a regular file", "empty' is empty",
        "crashes' results in a crash", "hangs' results in a timeout", "huge' is larger than"}) {
    EXPECT_THAT(output, HasSubstr(line));
  }
  EXPECT_THAT(work_.saved("out/queue"),
              AllOf(Contains(Pair(HasSubstr("naïve 種"), "x1")), Contains(Pair(HasSubstr("nnnn"), "x2")),
                    Contains(Pair(HasSubstr("link"), "x3"))));
}

TEST_F(Accident, ADictionaryMeansTheSameHoweverItWasSaved) {
  expect_status(0, R"(printf 'a="NIL"\nb="é\\x00"\n' >clean
    sed 's/$/\r/' clean >crlf; { printf '\xef\xbb\xbf'; cat clean; } >bom; iconv -f UTF-8 -t UTF-16 crlf >utf16
    printf '\ta\t=\t"NIL"\t# note\nany label "é\\x00"' >loose
    for file in clean crlf bom utf16 loose; do
      afl-fuzz -i seeds -o "out-$file" -x $file -s 1 -E 4000 -- ./target @@ | grep 'Loaded 2 tokens' || exit
      diff -r "out-$file/queue" out-clean/queue && grep -rq NIL "out-$file/crashes" || exit
    done)");
  EXPECT_THAT(
      expect_status(1, R"(printf '"a"\n\n"b\n' >bad; afl-fuzz -i seeds -o out -x bad -- ./target @@)"),
      HasSubstr("ine 3"));
}

TEST_F(Accident, AnUnrulyTargetIsFuzzedAndLeavesNothingBehind) {
  use("unruly.c");
  expect_status(0, R"sh(rm seeds/*; for habit in c d f i k s w x; do printf "$habit." >seeds/$habit; done
    mkdir run tmp; cd run
    AFL_TMPDIR=../tmp AFL_HANG_TMOUT=50 afl-fuzz -i ../seeds -o ../out -t 50 -s 1 -D -E 1500 -- ../target || exit
    cd ..; test -z "$(ls -A tmp; find /proc/[0-9]*/cwd -maxdepth 0 -lname "$PWD/run" 2>/dev/null)")sh");
  EXPECT_GE(std::stoi(work_.statistic("execs_done")), 1500);
  for (const auto& [name, input] : work_.saved("out/crashes")) EXPECT_EQ(input[1], '/') << name;
  EXPECT_THAT(work_.saved("out/crashes"), Not(IsEmpty()));
}

TEST_F(Accident, UnboundedAllocationIsAnOutOfMemoryFinding) {
  use("unruly.c");
  expect_status(0,
                "printf 'xl' >seeds/seed; afl-fuzz -i seeds -o out --rss-limit 100 -t 5000 -s 1 --classic -E "
                "30 -- ./target");
  EXPECT_THAT(work_.saved("out/hangs"), ElementsAre(Pair(HasSubstr("label:out-of-memory"), "xm")));
}

TEST_F(Accident, AStopDoesNotWaitForTheTarget) {
  use("unruly.c");
  // The timeout is an hour, so only an interrupted run ends in time.
  for (const std::string signal : {"INT", "TERM", "HUP"}) {
    expect_status(0, R"(rm -rf out; printf 'h.' >seeds/seed; set -m
      afl-fuzz -i seeds -o out -t 3600000 -s 1 --classic -- ./target & fuzzer=$!
      await test -e ignoring; rm ignoring; kill -)" +
                         signal + R"( $fuzzer; wait $fuzzer)");
  }
}

TEST_F(Accident, NeitherAPauseNorAJumpOfTheClockMakesAHang) {
  const std::string clock = build_target("jumping_clock.c", {"-shared", "-fPIC"}, {{"AFL_NOOPT", "1"}});
  expect_status(0, "LD_PRELOAD=" + clock + R"sh( AFL_PRELOAD= AFL_HANG_TMOUT=200 \
      afl-fuzz -i seeds -o out -t 200 -s 1 -E 200000 -- ./target @@ & fuzzer=$!
    await test -e out/fuzzer_stats
    for _ in 1 2 3; do kill -STOP $fuzzer; sleep 0.3; kill -CONT $fuzzer; done; wait $fuzzer)sh");
  EXPECT_GE(std::stoi(work_.statistic("execs_done")), 200'000);
  EXPECT_THAT(work_.saved("out/hangs"), IsEmpty());
  EXPECT_LT(std::stoi(work_.statistic("run_time")), 3600);
}

// tests/fixtures/format-1 was written by the first release. It must never be regenerated.
TEST_F(Accident, ACampaignOfFormatOneIsResumedWhole) {
  expect_status(0, R"(cp -r "$SOURCE/tests/fixtures/format-1" out; rm seeds/*)");
  const auto queue = work_.saved("out/queue");
  const auto crashes = work_.saved("out/crashes");
  const std::string runs = work_.statistic("execs_done");
  const std::string bugs = expect_status(0, "ls out/bugs");
  ASSERT_EQ(crashes.size(), 2U);
  const std::string output =
      expect_status(0, "rm out/fuzzer_stats; AFL_DISABLE_TRIM=1 afl-fuzz -i - -o out -E 500 -- ./target @@");
  EXPECT_THAT(output, AllOf(HasSubstr("Resuming"), Not(HasSubstr("damaged")), Not(HasSubstr("afresh"))));
  EXPECT_THAT(work_.saved("out/queue"), IsSupersetOf(queue));
  EXPECT_EQ(work_.saved("out/crashes"), crashes);
  EXPECT_EQ(expect_status(0, "ls out/bugs"), bugs);
  EXPECT_GE(std::stoi(work_.statistic("execs_done")), std::stoi(runs) + 500);
}

TEST_F(Accident, TargetsCannotDumpCore) {
  use("unruly.c");
  expect_status(0, R"sh(ulimit -S -c hard; printf 'l.' >seeds/seed; afl-fuzz -i seeds -o out -E 1 -- ./target
                      test "$(cat core-limit)" -le 1)sh");
}

/// As a container's own filter might.
void refuse_seccomp() {
  sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                         BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_seccomp, 0, 1),
                         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const sock_fprog program{4, rules};
  ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

TEST_F(Accident, AKernelWithoutSeccompMeansFork) {
  const auto campaign = [&] {
    refuse_seccomp();
    ::_exit(work_.shell("afl-fuzz -i seeds -o out -s 1 -D -E 300 -- ./target @@ >log").status);
  };
  EXPECT_EXIT(campaign(), testing::ExitedWithCode(0), "");
  EXPECT_THAT(read_text(work_ / "log"),
              HasSubstr("in fork mode, which is slower, because this kernel or container"));
  EXPECT_EQ(work_.statistic("exec_mode"), "fork");
  EXPECT_THAT(work_.saved("out/crashes"), Not(IsEmpty()));
}

TEST_F(Accident, AFolderOfAflPlusPlusIsResumed) {
  if (!std::filesystem::exists("/usr/bin/afl-clang-fast"))
    GTEST_SKIP() << "Debian's afl++ package is not installed.";
  expect_status(0, R"(AFL_SKIP_CPUFREQ=1 AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1 \
                        /usr/bin/afl-fuzz -i seeds -o out -D -s 1 -E 600 -- ./target @@)");
  const auto queue = work_.saved("out/default/queue");
  const auto crashes = work_.saved("out/default/crashes");
  ASSERT_THAT(crashes, Not(IsEmpty()));
  EXPECT_THAT(expect_status(0, "AFL_DISABLE_TRIM=1 afl-fuzz -i - -o out -E 100 -- ./target @@"),
              HasSubstr("Resuming"));
  EXPECT_THAT(work_.saved("out/default/queue"), IsSupersetOf(queue));
  EXPECT_EQ(work_.saved("out/default/crashes"), crashes);
  EXPECT_THAT(expect_status(0, "/usr/bin/afl-whatsup -d -s out"), HasSubstr("Crashes saved : 1"));
}

}  // namespace
}  // namespace beagle::test
