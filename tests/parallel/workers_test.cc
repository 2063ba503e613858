#include <gmock/gmock.h>

#include "base/cores.h"
#include "tests/support/workspace.h"

// afl-fuzz -j.
namespace beagle::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Workers : public testing::Test {
 protected:
  Workers() { std::filesystem::create_symlink(build_target("passwords.c"), work_ / "passwords"); }

  /// Gives the output of a script whose every line must succeed.
  std::string succeed(const std::string& script) {
    const Finished finished = work_.shell(R"sh(set -e
      trap 'kill $(jobs -p) 2>/dev/null || true' EXIT
      fuzz() { afl-fuzz -o out -t 5000 "$@" -- ./target @@; }
      statistic() { awk -v key="$2" '$1 == key { print $3 }' "out/$1/fuzzer_stats"; }
      total() { awk -v key="$1" '$1 == key { sum += $3 } END { print sum }' out/*/fuzzer_stats; }
      status() { "$@" 2>&1 && echo "status 0" || echo "status $?"; }
    )sh" + script);
    EXPECT_EQ(finished.status, 0) << script << "\n" << finished.output();
    return finished.out;
  }

  Workspace work_{"planted.c", "xxxx"};
};

TEST_F(Workers, GiveOneListOfBugsOneSummaryAndOneStatus) {
  const std::string output = succeed(R"sh(printf BUE >seeds/a; printf NIK >seeds/b; : >seeds/empty
    status fuzz -i seeds -j 2 -D -s 1 -E 20000 -f input.txt --fail-on-crash --sarif bugs.sarif
    test "$(statistic worker1 random_seed)" != "$(statistic worker2 random_seed)"
    test "$(total execs_done)" -ge 20000 -a "$(total execs_done)" -lt 21000
    grep -q 'worker./crashes/id:' out/bugs.json; grep -q planted.c bugs.sarif; echo out/* beagle-*)sh");
  EXPECT_THAT(output, AllOf(HasSubstr("with 2 workers"), HasSubstr("2 bugs, with"), HasSubstr("status 2\n"),
                            HasSubstr("in out/worker*/crashes"), HasSubstr("Replay the first"),
                            HasSubstr("out/bugs out/bugs.json out/worker1 out/worker2 beagle-*\n")));
  EXPECT_THAT(output,
              AllOf(HasSubstr("is empty"), Not(ContainsRegex("is empty.*is empty|Stopped.*Stopped"))));
}

TEST_F(Workers, OnlyOneWalksASeed) {
  // No input of one byte gets anywhere, so the seed stays the only entry.
  EXPECT_EQ(succeed(R"sh(printf x >seeds/seed; fuzz -i seeds -j 3 -D -G 1 -E 3000 >log
    grep -L '^deterministic_runs *: 0$' out/*/fuzzer_stats | wc -l)sh"),
            "1\n");
}

TEST_F(Workers, ShareFindsComeBackFromDeathAndDieWithTheirParent) {
  EXPECT_THAT(succeed(R"sh(mkdir foreign; export AFL_TMPDIR=$PWD/hot; mkdir hot
    afl-fuzz -i seeds -o out -j 2 -- ./target @@ >log & parent=$!
    await test -e out/worker2/fuzzer_stats; first=$(statistic worker2 fuzzer_pid); kill -9 "$first"
    restarted() { test "$(statistic worker2 fuzzer_pid)" != "$first"; }; await restarted
    kill $parent; wait $parent; cat log
    rm -r out; ln -sf "$PWD/passwords" target; echo theirs >foreign/input
    afl-fuzz -i seeds -o out -j 2 -F foreign -- ./target @@ >log & parent=$!
    imported() { grep -qx theirs out/worker2/queue/*sync:worker1*; }; await imported
    family() { echo "$1"; for child in $(cat /proc/"$1"/task/*/children 2>/dev/null); do family "$child"; done; }
    all=$(family $parent); kill -9 $parent
    gone() { for id in $all; do ! grep -q '^State:.[^Z]' "/proc/$id/status" || return 1; done; }
    await gone; await rmdir hot)sh"),
              AllOf(HasSubstr("Restarting the worker in 'out/worker2', which was ended by signal 9."),
                    HasSubstr("Stopped on request")));
}

TEST_F(Workers, AnyNumberResumesAnyOther) {
  const std::string output = succeed(R"sh(printf BUE >seeds/seed
    fuzz -i seeds -D -s 1 -E 3000 >log; cat out/crashes/* >crashes; runs=$(statistic . execs_done)
    fuzz -i - -j 3 -E 300 >log; test ! -e out/queue; test "$(statistic worker1 execs_done)" -gt "$runs"
    cat out/worker1/crashes/* | cmp -n "$(wc -c <crashes)" - crashes; grep -q worker1/crashes/id:000000 out/bugs.json
    ln -sf "$PWD/passwords" target; mkdir more; echo third >more/a
    afl-fuzz -i more -o out -S worker3 -E 0 -- ./target @@ >log
    fuzz -i seeds -E 500 >log; grep -qx third out/worker1/queue/*sync:worker3*
    test "$(sed -n 's/,//g; s/^Stopped.*: \([0-9]*\) runs.*/\1/p' log)" = "$(total execs_done)"
    fuzz -i seeds --fresh -E 1 >log; echo out/previous/*/worker* out/worker* out/queue/*)sh");
  EXPECT_THAT(output,
              ContainsRegex("worker1 .*worker2 .*worker3 out/worker\\* out/queue/id:000000,orig:seed"));
}

TEST_F(Workers, AnErrorAtTheStartIsShownOnce) {
  const std::string output = succeed(R"sh(status afl-fuzz -i seeds -o out -j 2 -- ./missing; test ! -e out
    status afl-fuzz -i seeds -o out -j 2 -f fixed -- ./target fixed
    printf BUG >seeds/seed; status fuzz -i seeds -j 3)sh");
  EXPECT_THAT(output,
              AllOf(ContainsRegex("missing.*status 1.*overwrite.*status 1.*1 bug.*no usable seed.*status 1"),
                    Not(ContainsRegex("no usable seed.*no usable seed|Restarting"))));
}

TEST_F(Workers, OneThatKeepsDyingEndsTheCampaign) {
  EXPECT_THAT(
      succeed(
          R"sh(echo 'void* afl_custom_init() { int raise(int); raise(9); return 0; } void afl_custom_deinit() {}
      long afl_custom_fuzz() { return 0; }' | afl-cc -shared -fPIC -xc - -o dies.so
    ulimit -c 0; AFL_CUSTOM_MUTATOR_LIBRARY=./dies.so status fuzz -i seeds -j 2)sh"),
      AllOf(HasSubstr("keeps dying"), HasSubstr("status 1")));
}

TEST(CoreQuota, IsTheTightestOnTheWayDownInEitherVersion) {
  const TemporaryDirectory folder;
  const std::filesystem::path& root = folder.path();
  write_text(root / "proc/self/cgroup", "3:cpuset:/other\n2:cpu,cpuacct:/pod/job\n0::/a/b\n");
  write_text(
      root / "proc/self/mountinfo",
      "1 0 0:1 / /v2 rw shared:4 - cgroup2 cgroup2 rw\n2 0 0:2 /pod /v1 rw - cgroup cgroup rw,cpu,cpuacct\n");
  write_text(root / "v2/a/b/cpu.max", "max 100000\n");
  write_text(root / "v1/job/cpu.cfs_quota_us", "-1\n");
  write_text(root / "v1/job/cpu.cfs_period_us", "50000\n");
  EXPECT_EQ(core_quota(root), std::nullopt);
  write_text(root / "v2/a/cpu.max", "450000 100000\n");
  EXPECT_EQ(core_quota(root), 5);
  write_text(root / "v1/job/cpu.cfs_quota_us", "100000\n");
  EXPECT_EQ(core_quota(root), 2);
}

TEST_F(Workers, AutoFollowsTheAffinityMaskAndBindingNeverStopsAStart) {
  EXPECT_THAT(
      succeed("unset AFL_NO_AFFINITY; taskset -c " + std::to_string(allowed_cores().front()) +
              R"sh( afl-fuzz -i seeds -o out -j auto -E 10 -- ./target @@ >log; echo out/w*
    fuzz -i seeds -j 2 -b 1023 -E 10)sh"),
      AllOf(HasSubstr("out/worker1\n"), HasSubstr("Cannot bind to core 1024"), HasSubstr("by 2 workers")));
}

}  // namespace
}  // namespace beagle::test
