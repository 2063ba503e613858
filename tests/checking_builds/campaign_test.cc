// A plain build, fuzzed with no options, through the real commands.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/json.h"
#include "base/text.h"
#include "tests/checking_builds/project.h"

namespace beagle::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::UnorderedElementsAre;

constexpr const char* kCompile =
    R"(cp "$SOURCE/tests/targets/silent_faults.c" .; afl-cc silent_faults.c -o program)";

/// Its builds are made ahead of time, and serve many campaigns.
const Project& prepared() {
  static const Project project;
  project.must("rm -rf out; test -e program || { " + std::string{kCompile} +
               "; afl-cc --checking-builds program; mkdir seeds; echo hello >seeds/a; }");
  return project;
}

Finished fuzz(const Project& project, const std::string& faults, const std::string& options = "",
              const std::string& program = "./program") {
  return project.shell("afl-fuzz -i seeds -o out -s 1 -E 30000 " + options + " -- " + program + " @@ " +
                       faults);
}

Json list_of(const Project& project) {
  return Json::parse(read_text(project / "out/bugs.json")).value_or(Json{});
}

/// As "KIND in FUNCTION".
std::vector<std::string> bugs_of(const Project& project, const std::string& status = "open") {
  std::vector<std::string> titles;
  const Json list = list_of(project);
  for (const Json& bug : list["bugs"].items()) {
    if (bug["status"].text() == status)
      titles.push_back(bug["kind"].text() + " in " + bug["location"]["function"].text());
  }
  return titles;
}

void expect_commands_to_show_their_bugs(const Project& project) {
  const Json list = list_of(project);
  for (const Json& bug : list["bugs"].items()) {
    if (bug["status"].text() != "open") continue;
    const Finished shown = run({.arguments = {"env", "-i", "sh", "-c", bug["command"].text()}});
    EXPECT_NE(shown.status, 0) << bug["command"].text();
    if (!bug["sanitizer_report"].text().empty())
      EXPECT_THAT(shown.err, HasSubstr(" in " + bug["location"]["function"].text())) << bug["command"].text();
  }
}

TEST(CheckedCampaign, FindsEveryKindOfBugInAPlainBuild) {
  const Project project;
  project.must(kCompile + std::string{"; mkdir seeds; echo hello >seeds/a"});
  const Finished campaign = fuzz(project, "OWULHN");
  ASSERT_EQ(campaign.status, 0) << campaign.output();
  EXPECT_THAT(bugs_of(project),
              UnorderedElementsAre("heap-buffer-overflow in overflow", "signed-integer-overflow in wraps",
                                   "use-of-uninitialized-value in uninitialised", "memory-leak in leaks",
                                   "huge-allocation in huge", "null-dereference in null_write"))
      << campaign.out;
  const std::string counts = "address [0-9,]+, undefined [0-9,]+, memory [0-9,]+, leak [0-9,]+\\.";
  EXPECT_THAT(campaign.out, AllOf(ContainsRegex(counts), Not(HasSubstr("has no sanitizer"))));
  expect_commands_to_show_their_bugs(project);
  const Json list = list_of(project);
  for (const Json& bug : list["bugs"].items()) EXPECT_EQ(bug["size"].number(), 1U) << bug["title"].text();
  EXPECT_EQ(project.shell("head -qc1 out/crashes/id*").out, "N");

  EXPECT_THAT(project.shell("afl-report out").out, ContainsRegex(counts));
  EXPECT_THAT(read_text(project / "out/report.html"), ContainsRegex(counts));

  const std::string files = project.shell("ls out/checked out/bugs").out;
  EXPECT_THAT(fuzz(project, "OWULHN").out, Not(HasSubstr("Making")));
  EXPECT_EQ(project.shell("ls out/checked out/bugs").out, files);
}

TEST(CheckedCampaign, FindsARaceThatNoSeedShows) {
  const Project project;
  project.write("race.c", R"(#include <pthread.h>
#include <stdio.h>
#include <string.h>
static char input[16];
static volatile int total;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void* add(void* unused) {
  const int careless = memcmp(input, "RACE", 4) == 0;
  if (!careless) pthread_mutex_lock(&lock);
  ++total;
  if (!careless) pthread_mutex_unlock(&lock);
  return unused;
}
int main(int count, char** words) {
  if (fread(input, 1, sizeof input, fopen(words[1], "r")) == 0) return 0;
  pthread_t threads[2];
  for (int index = 0; index < 2; ++index) pthread_create(&threads[index], 0, add, 0);
  for (int index = 0; index < 2; ++index) pthread_join(threads[index], 0);
})");
  project.must("afl-cc race.c -o program; mkdir seeds; echo hello >seeds/a");
  const Finished campaign = fuzz(project, "", "--sanitizers thread");
  EXPECT_THAT(bugs_of(project), ElementsAre("data-race in add")) << campaign.output();
  EXPECT_THAT(read_text(project / "out/fuzzer_stats"), ContainsRegex("exec_mode +: rewind"));
}

TEST(CheckedCampaign, LeavesTheQueueAsItWouldBe) {
  const Project& project = prepared();
  ASSERT_EQ(fuzz(project, "OWUv").status, 0);
  project.must("rm -rf checked; mv out checked");
  EXPECT_THAT(fuzz(project, "OWUv", "--sanitizers none").out, Not(HasSubstr("hecked")));
  EXPECT_THAT(bugs_of(project), IsEmpty());
  EXPECT_EQ(project.shell("diff -r checked/queue out/queue").status, 0);
}

TEST(CheckedCampaign, FindsAFaultWithoutABranchBehindOnesThatEverySeedTrips) {
  const Project& project = prepared();
  ASSERT_EQ(fuzz(project, "srvN").status, 0);
  EXPECT_THAT(bugs_of(project),
              UnorderedElementsAre(ContainsRegex("invalid-shift-.* in noisy_shift"),
                                   "heap-buffer-overflow in noisy_read", "heap-buffer-overflow in by_value",
                                   "null-dereference in null_write"));
  expect_commands_to_show_their_bugs(project);
}

TEST(CheckedCampaign, ListsACauseAndNotItsEffects) {
  const Project& project = prepared();
  EXPECT_THAT(fuzz(project, "CF").out, HasSubstr("Crash: "));
  EXPECT_THAT(bugs_of(project),
              ElementsAre("heap-buffer-overflow in corrupts", "heap-use-after-free in use_after_free"));
  ASSERT_EQ(project.shell("afl-triage out").status, 0);
  EXPECT_THAT(bugs_of(project), testing::SizeIs(2));

  EXPECT_THAT(fuzz(prepared(), "P").out, HasSubstr("build:memory"));
  EXPECT_THAT(bugs_of(project), ElementsAre("heap-buffer-overflow in reads_too_far"));
}

TEST(CheckedCampaign, MemoryLeftAtExitIsOneBug) {
  const Project& project = prepared();
  EXPECT_THAT(fuzz(project, "x").out, HasSubstr("(and 3 other places)"));
  EXPECT_THAT(bugs_of(project), ElementsAre("memory-leak in leaves_memory"));
}

TEST(CheckedCampaign, OnlyBadAccessesAndNamedSanitizersFailTheGate) {
  const Project& project = prepared();
  EXPECT_EQ(fuzz(project, "WULH", "--fail-on-crash").status, 0);
  EXPECT_THAT(bugs_of(project), testing::SizeIs(4));
  EXPECT_EQ(project.shell("afl-report out --fail-on-crash").status, 0);
  EXPECT_EQ(fuzz(project, "WULH", "--fail-on-crash --sanitizers none").status, 0);
  EXPECT_EQ(fuzz(project, "WULH", "--fail-on-crash --sanitizers auto,undefined").status, 2);
  EXPECT_EQ(project.shell("afl-report out --fail-on-crash").status, 2);
  EXPECT_EQ(fuzz(prepared(), "L", "--fail-on-crash --detect-leaks").status, 2);
  EXPECT_EQ(fuzz(prepared(), "O", "--fail-on-crash").status, 2);
}

TEST(CheckedCampaign, ABuildThatCannotBeMadeIsNamedAndFailsOnlyAGateThatAskedForIt) {
  const Project& project = prepared();
  project.must("objcopy -R .beagle.units -R .beagle.link program bare");
  const Finished campaign = fuzz(project, "O", "--fail-on-crash", "./bare");
  EXPECT_EQ(campaign.status, 0);
  EXPECT_THAT(campaign.out, AllOf(HasSubstr("No checking builds: 'bare' has no record"),
                                  HasSubstr("Not checked by: address, undefined, memory, leak.")));
  EXPECT_EQ(fuzz(project, "O", "--fail-on-crash --sanitizers address", "./bare").status, 2);
}

TEST(CheckedCampaign, TriageChecksAFixWithNewBuilds) {
  const Project project;
  project.must(kCompile + std::string{"; mkdir seeds; echo hello >seeds/a"});
  ASSERT_EQ(fuzz(project, "OW", "--sanitizers address,undefined --no-triage").status, 0);
  EXPECT_EQ(project.shell("afl-triage out --fail-on-crash").status, 2);
  EXPECT_THAT(bugs_of(project),
              ElementsAre("heap-buffer-overflow in overflow", "signed-integer-overflow in wraps"));

  project.must("mv silent_faults.c away.c; mv out/builds builds; rm -r \"$XDG_CACHE_HOME\"");
  const Finished blind = project.shell("afl-triage out --fail-on-crash");
  EXPECT_THAT(blind.out, AllOf(HasSubstr("1 bug not checked: The address checking build"),
                               HasSubstr("1 bug not checked: The undefined checking build"),
                               HasSubstr("silent_faults.c' is gone")));
  EXPECT_EQ(blind.status, 2);

  project.must("mv away.c silent_faults.c; afl-cc -DFIXED silent_faults.c -o program; afl-triage out");
  EXPECT_THAT(bugs_of(project, "gone"), ElementsAre("heap-buffer-overflow in overflow"));
  EXPECT_THAT(bugs_of(project), ElementsAre("signed-integer-overflow in wraps"));
  expect_commands_to_show_their_bugs(project);
}

TEST(CheckedCampaign, ANewFaultThatAnOldFindingTripsIsListed) {
  const Project project;
  project.write("two.c", R"(#include <stdio.h>
#include <stdlib.h>
static volatile int sink;
static void old_fault(int first) { sink = first * 0x7fffffff; }
static void new_fault(int at) { sink = ((volatile char*)malloc(1))[at]; }
int main(int count, char** words) {
  FILE* file = fopen(words[1], "r");
  old_fault(getc(file));
  const int second = getc(file);
  if (CHANGED) new_fault(second / 64);
})");
  const std::string options = "--sanitizers address,undefined";
  project.must("afl-cc -DCHANGED=0 two.c -o program; mkdir seeds; echo hello >seeds/a");
  fuzz(project, "", options);
  project.must("afl-cc -DCHANGED=1 two.c -o program");
  fuzz(project, "", options);
  EXPECT_THAT(bugs_of(project), testing::Contains("heap-buffer-overflow in new_fault"));
}

TEST(CheckedCampaign, WorkersShareOneListOfBugs) {
  const Project& project = prepared();
  EXPECT_THAT(fuzz(project, "OULC", "-j 2").out, ContainsRegex("sanitizers: address [0-9]"));
  EXPECT_THAT(bugs_of(project),
              UnorderedElementsAre("heap-buffer-overflow in overflow", "heap-buffer-overflow in corrupts",
                                   "use-of-uninitialized-value in uninitialised", "memory-leak in leaks"));
}

TEST(CheckedCampaign, TakesTheUsersOwnBuilds) {
  prepared().must(
      "AFL_USE_ASAN=1 afl-gcc -g silent_faults.c -o by_gcc; clang -g -fsanitize=undefined silent_faults.c -o "
      "plain");
  const Project& project = prepared();
  const Finished campaign = fuzz(project, "OWC", "--fail-on-crash -w ./by_gcc -w ./plain");
  EXPECT_EQ(campaign.status, 2) << campaign.output();
  EXPECT_THAT(bugs_of(project),
              UnorderedElementsAre("heap-buffer-overflow in overflow", "heap-buffer-overflow in corrupts",
                                   "signed-integer-overflow in wraps"));
  expect_commands_to_show_their_bugs(project);
  EXPECT_THAT(fuzz(project, "O", "-w ./missing").err, HasSubstr("Cannot find the program './missing'"));
}

TEST(CheckedCampaign, AHugeAllocationInTheUsersAddressBuildIsReportedAndCostsNoTime) {
  prepared().must("AFL_USE_ASAN=1 afl-cc silent_faults.c -o with_address");
  const Project& project = prepared();
  const Finished campaign = fuzz(project, "H", "--fail-on-crash --sanitizers none", "./with_address");
  EXPECT_EQ(campaign.status, 0) << campaign.output();
  EXPECT_THAT(campaign.out,
              AllOf(Not(HasSubstr("exceeded the timeout")), HasSubstr("sanitizers: address all.")));
  EXPECT_THAT(bugs_of(project), ElementsAre("huge-allocation in huge"));
  expect_commands_to_show_their_bugs(project);
}

TEST(CheckedCampaign, RefusesAnUnknownSanitizer) {
  for (const char* list : {"adress", "none,address", ",", "''"}) {
    EXPECT_THAT(fuzz(prepared(), "O", std::string{"--sanitizers "} + list).err, HasSubstr("--sanitizers"))
        << list;
  }
}

}  // namespace
}  // namespace beagle::test
