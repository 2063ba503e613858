// The feedbacks beyond edges, on real programs.

#include "tests/engine/fake_target.h"
#include "tests/execution/rig.h"
#include "tests/support/commands.h"

namespace beagle::test {
namespace {

using namespace testing;
using Flags = std::vector<std::string>;

const Flags kCounters{"-O0", "-DCOUNTERS"};
const Flags kDepth{"-O0", "-fsanitize-coverage=stack-depth"};

Flags as_harness(Flags flags) {
  flags.insert(flags.end(), {"-DHARNESS", "-fsanitize=fuzzer"});
  return flags;
}

class Features : public FakeCampaign {
 protected:
  bool solves(const Flags& flags, bool classic = false) {
    add_seed("a", "aaaa");
    options.target.command = {build_target("features.c", flags)};
    options.classic = scheduling.classic = classic;
    options.techniques = {.comparisons = false, .program_tokens = false};
    options.max_runs = 100'000;
    options.timeout = kAmple;
    options.fresh = options.stop_at_first_crash = true;
    Schedulers schedulers = make_schedulers(scheduling);
    BugKeeper nobody;
    return run_campaign(options, schedulers, *this, nobody).status.saved_crashes > 0;
  }
};

TEST_F(Features, ExtraCountersLeadToACrashThatEdgesDoNot) {
  EXPECT_TRUE(solves(kCounters));
  EXPECT_TRUE(solves(as_harness(kCounters)));
  EXPECT_FALSE(solves(as_harness(kCounters), true)) << "--classic has no such feedback";
}

TEST_F(Features, ADeeperStackThanBeforeIsKeptAndAShallowerOneIsNot) {
  EXPECT_TRUE(solves(as_harness(kDepth)));
  EXPECT_FALSE(solves(as_harness({"-O0"})));

  add_seed("0", "WOOx");
  options.min_length = 4;
  ASSERT_TRUE(solves(kDepth));
  EXPECT_THAT(files("queue"), SizeIs(2)) << "the two seeds, though other inputs have other depths";
}

TEST(Feature, EntersNeitherTheTraceNorItsHashNorTheCostInAnyMode) {
  for (const std::optional<ExecMode> mode :
       {std::optional<ExecMode>{}, {ExecMode::kFork}, {ExecMode::kSpawn}}) {
    for (const Flags& flags : {kCounters, as_harness(kCounters)}) {
      Rig rig{{build_target("features.c", flags)}, mode};
      const std::span<const RunResult> runs = rig.run({"aaaa", "aaaa", "WOaa"}).subspan(1);
      EXPECT_TRUE(std::ranges::equal(runs[0].trace, runs[1].trace));
      EXPECT_EQ(runs[0].path_hash, runs[1].path_hash);
      EXPECT_EQ(runs[0].cost, runs[1].cost);
      ASSERT_EQ(runs[0].features.size(), 1U);
      ASSERT_EQ(runs[1].features.size(), 1U);
      EXPECT_EQ(edge_of(runs[1].features[0]), edge_of(runs[0].features[0]) + 2);
    }
  }
}

}  // namespace
}  // namespace beagle::test
