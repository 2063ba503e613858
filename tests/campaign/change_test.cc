// --diff, the gate for new bugs, and the GitHub Action that uses both.

#include <gmock/gmock.h>

#include "base/error.h"
#include "base/json.h"
#include "engine/change/diff.h"
#include "tests/support/workspace.h"

namespace beagle::test {
namespace {

using namespace testing;

ChangedLines parsed(std::string_view text) { return parse_diff(as_bytes(text), "diff"); }

TEST(Diff, GivesTheNewNumbersOfWhatChanged) {
  EXPECT_EQ(parsed("--- a/x.c\n+++ b/x.c\t2024-01-01\n@@ -4,4 +4,4 @@ f()\n a\n-b\n+++ c\n\n d\n"
                   "@@ -20,3 +20,2 @@\n a\n-b\n c\n\\ No newline at end of file\n"),
            (ChangedLines{{"b/x.c", {5, 20, 21}}}));
  EXPECT_EQ(
      parsed(
          "\xef\xbb\xbf+++ \"b/\\303\\251 x.c\"\r\n@@ -7,2 +6,0 @@\r\n-a\r\n-b\r\n@@ -9 +7 @@\r\n-a\r\n+b"),
      (ChangedLines{{"b/é x.c", {6, 7}}}));
  EXPECT_EQ(parsed("+++ b/x.c  \n@@ -1 +1 @@  \n-a  \n+b  \n"), (ChangedLines{{"b/x.c", {1}}}));
  EXPECT_EQ(parsed("+++ x\n@@ -1 +1,2 @@\n-a\n+b\rc\n+d\n"), (ChangedLines{{"x", {1, 2}}}));
  EXPECT_EQ(parsed("+++ x\r@@ -1 +1 @@\r-a\r+b\r"), (ChangedLines{{"x", {1}}}));
  EXPECT_THAT(parsed("+++ /dev/null\n@@ -1 +0,0 @@\n-a\n"), IsEmpty());
  EXPECT_THAT(parsed("diff --git a/x b/y\nrename from x\nrename to y\n"), IsEmpty());
  EXPECT_THAT(parsed(""), IsEmpty());
}

TEST(Diff, WhatIsNoneIsRefused) {
  for (const char* text :
       {"3c3\n< a\n---\n> b\n", "+++ x\n@@ -1,9 +1,9 @@\n a\n", "+++ x\n@@ -1 +1 @@\nwords\n",
        "+++ x\n@@@ -1 -1 +1 @@@\n", "@@ -1 +1 @@\n-a\n+b\n"})
    EXPECT_THROW(parsed(text), UserError) << text;
}

class Change : public Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(work_
                  .shell(R"(cp "$SOURCE/tests/targets/many_parts.c" parts.c; afl-cc -O1 parts.c -o parts
        for part in $(seq 64 127); do printf "\\$(printf %o $part)abcd" >seeds/$part; done; printf '!' >seeds/crash
        git init -q . && git add parts.c seeds && git -c user.name=t -c user.email=t@example.com commit -qm old)")
                  .status,
              0);
  }

  /// Part 100 gets a fault that no branch leads to, and a line that no input reaches changes too.
  static constexpr const char* kEdit =
      R"(sed -i 's|/\* fault \*/|sink = 100 / ((in[1] * 256 + in[2]) % 1021 - 700);|; s|"unused"|"changed"|; 1i // A new line.' parts.c; )";

  Workspace work_{"planted.c", "Axxxx"};
};

TEST_F(Change, TheCampaignAimsAtItAndTellsNewBugsFromOld) {
  const std::string fuzz = "afl-fuzz -i seeds -o out -s 1 -E 12000 --fail-on-new ";
  EXPECT_EQ(work_.shell(fuzz + "./parts").status, 2);
  EXPECT_EQ(work_.shell(fuzz + "./parts").status, 0);
  const Finished unaimed =
      work_.shell(kEdit + ("afl-cc -O1 parts.c -o parts; cp -a out kept; " + fuzz) + "./parts");
  EXPECT_EQ(unaimed.status, 0) << unaimed.output();

  const Finished aimed =
      work_.shell("rm -r out; mv kept out; git diff | " + fuzz + "--diff - --sarif log.sarif ./parts");
  EXPECT_EQ(aimed.status, 2);
  EXPECT_THAT(aimed.out, AllOf(HasSubstr("Reached 1 of 2 changed lines with code."),
                               ContainsRegex("reached +parts.c:12\n  never reached  parts.c:29\n"),
                               HasSubstr("in rare_part at parts.c:12 (new)"),
                               ContainsRegex("abort in main at parts.c:27 .from before.")));
  const Json log = Json::parse(read_text(work_ / "log.sarif")).value_or(Json{});
  std::vector<std::string> results;
  for (const Json& result : log["runs"].items().at(0)["results"].items())
    results.push_back(result["ruleId"].text() + " " + result["baselineState"].text());
  EXPECT_THAT(results,
              UnorderedElementsAre("abort unchanged", EndsWith(" new"), "changed-line-not-reached "));

  EXPECT_EQ(work_.shell("umask 022; afl-report out --fail-on-new").status, 2);
  EXPECT_THAT(read_text(work_ / "out/report.html"), AllOf(HasSubstr("Never reached"), HasSubstr("(new)")));
  EXPECT_EQ(work_.shell("stat -c %a out/report.html out/coverage.info").out, "644\n644\n");
}

TEST_F(Change, ADiffThatCannotGuideIsNamed) {
  const std::string fuzz = " | afl-fuzz -i seeds -o out -E 100 --diff - ./parts";
  EXPECT_THAT(work_.shell(R"(printf '+++ b/README\n@@ -1 +1 @@\n-a\n+b\n')" + fuzz).out,
              AllOf(HasSubstr("Warning: The diff changes no line"), HasSubstr("Not in the target: README.")));
  const std::string elsewhere = "mkdir lib; cp parts.c lib; afl-cc -O1 lib/parts.c -o parts; ";
  EXPECT_THAT(work_.shell(kEdit + elsewhere + "echo >>parts.c; git diff" + fuzz).out,
              HasSubstr("Not in the target: parts.c."));
  EXPECT_THAT(work_.shell("cp parts.c lib; git diff" + fuzz).out, HasSubstr("changed lines with code"));
  EXPECT_THAT(work_.shell("afl-cc -g0 parts.c -o parts; true" + fuzz).err, HasSubstr("afl-cc and -g"));
}

TEST_F(Change, ALineThatOnlyAHangReachesIsReached) {
  const Finished aimed = work_.shell(
      R"(sed -i 's|/\* fault \*/|if (in[1] == 7)\n for (;;) sink = 1;|' parts.c; afl-cc -O1 parts.c -o parts
      git diff | AFL_HANG_TMOUT=50 afl-fuzz -i seeds -o out -s 1 -E 3000 --no-triage --diff - ./parts)");
  EXPECT_THAT(aimed.out, HasSubstr("Reached 2 of 2 changed lines"));
}

// The runner's caches are stood in for by a link to this build, and by the folder that stays.
TEST_F(Change, TheActionsStepsPassOldBugsAndFailANewOne) {
  write_text(work_ / "job.sh", R"sh(set -e
      export GITHUB_ACTION_PATH=$SOURCE RUNNER_TEMP=$PWD/temp GITHUB_OUTPUT=$PWD/outputs GITHUB_STEP_SUMMARY=$PWD/summary
      export BEAGLE_BUILD='$CC -O1 parts.c -o parts' BEAGLE_TARGET=./parts BEAGLE_SEEDS=seeds BEAGLE_SECONDS=100
      export BEAGLE_OPTIONS='-s 1 -E 12000' BEAGLE_BASE=$1
      mkdir -p temp; ln -sfn "$(dirname "$(command -v afl-fuzz)")/.." temp/beagle
      status=0
      while read -r step; do bash -c "$step" </dev/null || status=$?; done < <(sed -n "s/^ *run: '\(.*\)'$/\1/p" "$SOURCE/action.yml")
      exit $status)sh");
  EXPECT_EQ(work_.shell("bash job.sh").status, 2);
  EXPECT_EQ(work_.shell("bash job.sh").status, 0);
  EXPECT_EQ(work_.shell("BEAGLE_NAME=a/b bash job.sh").status, 2) << "another name has another campaign";
  const Finished request = work_.shell(
      std::string{"git clone -q --bare . origin.git; git remote add origin origin.git; base=$(git rev-parse "
                  "HEAD); "} +
      kEdit + "git -c user.name=t -c user.email=t@example.com commit -qam new; bash job.sh $base");
  EXPECT_EQ(request.status, 2) << request.output();
  EXPECT_THAT(read_text(work_ / "summary"),
              AllOf(HasSubstr("(new)"), HasSubstr("never reached  parts.c:29")));
  EXPECT_EQ(work_.shell(R"(sed -n 's/^\(sarif\|report\)=//p' outputs | xargs -d '\n' ls)").status, 0);
}

TEST(Action, PassesActionlint) {
  if (run({{"sh", "-c", "command -v actionlint"}}).status != 0) GTEST_SKIP() << "actionlint is not installed";
  // It finds a local action only in a repository.
  const Workspace work{"planted.c", "x"};
  const Finished linted = work.shell(R"(git init -q .; cp -r "$SOURCE"/{.github,action.yml} .; actionlint)");
  EXPECT_EQ(linted.status, 0) << linted.output();
}

}  // namespace
}  // namespace beagle::test
