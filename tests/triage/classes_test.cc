// Classes of failure that a program names, and the report on the branches that hold a campaign back.

#include <gmock/gmock.h>

#include "tests/support/workspace.h"

namespace beagle::test {
namespace {

using namespace testing;

class Disagreements : public Test {
 protected:
  Workspace work_{"planted.c", "xxxxxxxx"};
  Finished fuzzed_ =
      work_.shell(R"(afl-cc -O1 -I "$SOURCE/include" "$SOURCE/tests/targets/disagreements.c" -o program
      afl-fuzz -i seeds -o out -s 1 -E 40000 ./program)");
};

TEST_F(Disagreements, EachClassIsOneBug) {
  EXPECT_THAT(fuzzed_.out,
              AllOf(HasSubstr("7 bugs, "), HasSubstr("failure:wrong-sum in main"),
                    HasSubstr("failure:lost-value in main"), HasSubstr("failure:by-hand in main")));
  EXPECT_EQ(work_.shell("echo 'failure:* in main' >known; afl-triage out --fail-on-crash --known-bugs known")
                .status,
            0);
}

TEST_F(Disagreements, BranchesThatTheInputControlsComeFirstWithTheirOperands) {
  EXPECT_THAT(work_.shell("afl-report out").out,
              ContainsRegex("code:\n  1 line behind disagreements.c:[0-9]+ in main\n"
                            "    It compares .* with 0x7ffffff3. The input controls that.*\n"
                            "  3 lines behind .*\n    It compares 3 with 7, whatever the input. An option"));
  EXPECT_THAT(
      work_
          .shell(
              R"sh(grep "^BRDA:$(grep -n 'verbose == 7' "$SOURCE/tests/targets/disagreements.c" | cut -d: -f1)," out/coverage.info)sh")
          .out,
      MatchesRegex("BRDA:16,0,0,[1-9][0-9]*\nBRDA:16,0,1,0\n"));
  EXPECT_THAT(read_text(work_ / "out/report.html"), ContainsRegex("Builds</h2>.*<code>./program</code>"));
}

}  // namespace
}  // namespace beagle::test
