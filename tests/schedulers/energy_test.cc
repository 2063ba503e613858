#include <gmock/gmock.h>

#include <numeric>
#include <set>

#include "schedulers/energy/aflfast.h"
#include "tests/schedulers/fixtures.h"

namespace beagle::test {
namespace {

using testing::ElementsAre;

/// An energy scheduler with a queue. A seed's path hash is its id.
struct Queue {
  explicit Queue(const SchedulerOptions& options) : energy{make_schedulers(options).energy} {}
  explicit Queue(EnergySettings settings) : energy{std::make_unique<AflEnergy>(std::move(settings))} {}

  SeedId add(std::uint64_t cost = 100, std::size_t edges = 100, std::uint32_t depth = 1) {
    std::vector<std::uint32_t> hit(edges);
    std::iota(hit.begin(), hit.end(), 0);
    energy->report_added(
        {.id = size, .edges = hit, .length = 10, .depth = depth, .cost = cost, .path_hash = size});
    return size++;
  }

  VisitPlan plan(SeedId seed, std::uint64_t cycle = 1) {
    return energy->select({.seed = seed, .cycle = cycle}, rng);
  }

  /// A whole visit, whose havoc stage makes its one find, if any, at `find_at`.
  VisitPlan visit(SeedId seed, std::uint64_t cycle = 1, std::uint64_t find_at = 0) {
    const VisitPlan planned = plan(seed, cycle);
    energy->report_stage(
        {.seed = seed, .runs = planned.havoc_runs, .finds = find_at > 0 ? 1U : 0U, .last_find_run = find_at});
    energy->report_visit(seed);
    return planned;
  }

  void hit(SeedId seed, std::size_t times) {
    energy->report_paths(0, std::vector<std::uint32_t>(times, seed));
  }

  std::unique_ptr<EnergyScheduler> energy;
  Rng rng{1};
  SeedId size = 0;
};

const SchedulerOptions kHavocOnly{.deterministic = Deterministic::kNone, .classic = true};

TEST(AflEnergy, ScoresByCostEdgesAndDepth) {
  struct Case {
    std::uint64_t cost;
    std::size_t edges;
    std::uint32_t depth;
    std::uint32_t score;
  };
  for (const Case& seed :
       {Case{100, 100, 1, 100}, {1300, 100, 1, 10},  {500, 100, 1, 25},   {250, 100, 1, 50},
        {150, 100, 1, 75},      {45, 100, 1, 150},   {30, 100, 1, 200},   {20, 100, 1, 300},
        {100, 400, 1, 300},     {100, 250, 1, 200},  {100, 150, 1, 150},  {100, 60, 1, 75},
        {100, 45, 1, 50},       {100, 30, 1, 25},    {100, 100, 3, 100},  {100, 100, 4, 200},
        {100, 100, 8, 300},     {100, 100, 14, 400}, {100, 100, 25, 400}, {100, 100, 26, 500},
        {150, 30, 4, 36},       {20, 400, 26, 1600}, {1300, 30, 1, 2}}) {
    Queue queue{kHavocOnly};
    for (int i = 0; i < 99; ++i) queue.add();
    const VisitPlan plan = queue.plan(queue.add(seed.cost, seed.edges, seed.depth));
    SCOPED_TRACE(seed.score);
    EXPECT_EQ(plan.havoc_runs, std::max(16U, 256 * seed.score / 100));
    EXPECT_EQ(plan.splice_runs, std::max(16U, 32 * seed.score / 100));
    EXPECT_EQ(plan.splice_attempts, 15U);
    EXPECT_EQ(plan.deterministic_runs, 0U);
  }
}

TEST(AflEnergy, ALateSeedUsesUpItsHandicap) {
  Queue queue{kHavocOnly};
  queue.plan(queue.add(), 7);
  const SeedId late = queue.add();
  for (const std::uint32_t runs : {1024U, 512U, 512U, 256U}) EXPECT_EQ(queue.visit(late, 7).havoc_runs, runs);
}

TEST(AflEnergy, FindsDoubleTheRunsUntilTheScorePassesItsCap) {
  Queue afl{kHavocOnly};
  EXPECT_EQ(afl.plan(afl.add()).doublings, 5U);  // At 100, 200, 400, 800 and 1600.
  Queue mopt{{.mutation = "mopt", .deterministic = Deterministic::kNone, .classic = true}};
  EXPECT_EQ(mopt.plan(mopt.add()).doublings, 6U);
  std::set<std::uint32_t> attempts;
  for (int i = 0; i < 500; ++i) attempts.insert(mopt.plan(0).splice_attempts);
  EXPECT_THAT((std::array{*attempts.begin(), *attempts.rbegin()}), ElementsAre(5, 25));
}

TEST(AflEnergy, ClassicRunsAllStagesAndSplicesAfterADryCycle) {
  Queue queue{{.classic = true}};
  const VisitPlan first = queue.visit(queue.add(), 1, 5);
  EXPECT_EQ(first.deterministic_runs, VisitPlan::kUnlimited);
  EXPECT_EQ(first.havoc_runs, 1024U);
  const VisitPlan again =
      queue.energy->select({.seed = 0, .cycle = 2, .deterministic_done = true}, queue.rng);
  EXPECT_THAT(
      (std::array<std::uint64_t, 3>{again.deterministic_runs, again.havoc_runs, again.splice_attempts}),
      ElementsAre(0, 256, 0));
  EXPECT_EQ(queue.visit(0, 3, 5).splice_attempts, 15U);
  EXPECT_EQ(queue.visit(0, 4).splice_attempts, 15U);
}

TEST(BriefEnergy, GivesSeedsEqualWorkWithinBounds) {
  // The typical run's work is 4,000: its cost, and 500 for any run.
  for (const auto& [cost, runs] : std::vector<std::pair<std::uint64_t, std::uint32_t>>{
           {3500, 256}, {15'500, 64}, {1'000'000, 16}, {2700, 320}, {1, 512}}) {
    Queue queue{SchedulerOptions{}};
    for (int i = 0; i < 2000; ++i) queue.add(3500);
    const VisitPlan plan = queue.plan(queue.add(cost, 400, 26), 9);
    EXPECT_EQ(plan.havoc_runs, runs) << cost;
    EXPECT_EQ(plan.splice_attempts * plan.splice_runs, runs / 4) << cost;
    EXPECT_EQ(plan.doublings, 0U);
  }
}

TEST(BriefEnergy, VisitsGrowWithEachReturnAndWithALargeQueue) {
  Queue queue{SchedulerOptions{}};
  const SeedId seed = queue.add();
  for (const std::uint32_t runs : {256U, 512U, 1024U, 2048U, 2048U})
    EXPECT_EQ(queue.visit(seed).havoc_runs, runs);
  while (queue.size < 16'000) queue.add(100, 1);
  EXPECT_EQ(queue.plan(1).havoc_runs, 1000U);
}

TEST(BriefEnergy, TheDefaultSpendsABoundedShareOnFavouredSeedsDeterministicStages) {
  Queue queue{SchedulerOptions{}};
  const SeedId favoured = queue.add();
  const SeedId other = queue.add();
  queue.energy->report_favoured(std::array{favoured});
  std::uint64_t deterministic = 0;
  std::uint64_t havoc = 0;
  for (int i = 0; i < 5000; ++i) {
    ASSERT_EQ(queue.plan(other).deterministic_runs, 0U);
    const VisitPlan plan = queue.visit(favoured);
    queue.energy->report_stage({.stage = StageKind::kDeterministic, .runs = plan.deterministic_runs});
    deterministic += plan.deterministic_runs;
    havoc += plan.havoc_runs;
  }
  EXPECT_NEAR(static_cast<double>(deterministic) / static_cast<double>(deterministic + havoc), 1.0 / 16,
              0.01);
}

TEST(Pacemaker, EndsDeterministicStagesForGoodAfterMinutesWithoutNews) {
  using std::chrono::seconds;
  std::chrono::steady_clock::time_point now;
  Queue queue{EnergySettings{.deterministic = Deterministic::kAll,
                             .pacemaker = Pacemaker{Pacemaker::Minutes{2}, [&] { return now; }}}};
  const auto due_after = [&](seconds wait) {
    now += wait;
    return queue.plan(0).deterministic_runs > 0;
  };
  queue.add();
  EXPECT_TRUE(due_after(seconds{1000})) << "there has been no find yet";
  queue.add();
  queue.energy->report_stage({.runs = 1, .finds = 1});
  EXPECT_TRUE(due_after(seconds{119}));
  queue.energy->report_stage({.runs = 1, .unique_crashes = 1});
  EXPECT_TRUE(due_after(seconds{119}));
  EXPECT_FALSE(due_after(seconds{1}));
  queue.add();
  EXPECT_FALSE(due_after(seconds{0}));
}

TEST(Pacemaker, ZeroActsAtOnceAndDoesNotStartSplicing) {
  Queue queue{{.pacemaker_minutes = 0, .classic = true}};
  const VisitPlan plan = queue.plan(queue.add());
  EXPECT_EQ(plan.deterministic_runs, 0U);
  EXPECT_EQ(plan.splice_attempts, 0U);
}

TEST(AflFast, FactorsFollowTheSixFormulas) {
  const auto factors = [](PathUse use) {
    std::vector<std::uint64_t> all;
    for (const PowerSchedule& schedule : power_schedules()) all.push_back(schedule.factor(use));
    return all;
  };
  // explore, fast, coe, lin, quad, exploit
  EXPECT_THAT(factors({0, 1, 1}), ElementsAre(1, 1, 1, 0, 0, 32));
  EXPECT_THAT(factors({5, 3, 3}), ElementsAre(1, 10, 32, 1, 8, 32));
  EXPECT_THAT(factors({4, 5, 4}), ElementsAre(1, 3, 0, 0, 3, 32));
  EXPECT_THAT(factors({16, 5, 9}), ElementsAre(1, 4, 32, 3, 51, 32));
  EXPECT_THAT(factors({70, 33, 9}), ElementsAre(1, 0, 0, 2, 148, 32));
}

TEST(AflFast, CountsVisitsAndPaths) {
  Queue queue{{.power_schedule = "fast", .deterministic = Deterministic::kNone}};
  ASSERT_TRUE(queue.energy->wants_paths());
  queue.hit(queue.add(), 2);
  queue.hit(77, 1000);
  EXPECT_EQ(queue.energy->champion_rank(0), 4U);
  // 2^s div 3 is 0, 0, 1, 2, 5, 10, 21; the score stops at 1600.
  for (const std::uint32_t runs : {0U, 0U, 256U, 512U, 1280U, 2560U, 4096U})
    EXPECT_EQ(queue.visit(0).havoc_runs, runs);
}

TEST(AflFast, CoeCutsOffPathsAboveTheMean) {
  Queue queue{{.power_schedule = "coe", .deterministic = Deterministic::kNone}};
  for (const std::size_t hits : {0U, 4U, 8U}) queue.hit(queue.add(), hits);
  EXPECT_EQ(queue.plan(1).havoc_runs, 256U);
  EXPECT_EQ(queue.plan(2).havoc_runs, 0U);
}

TEST(AflFast, DeterministicStagesWaitForEnoughEnergy) {
  Queue queue{{.power_schedule = "fast", .classic = true}};
  queue.add(100, 100, 20);  // Needs 600, and scores 400 and then 800.
  EXPECT_EQ(queue.visit(0).deterministic_runs, 0U);
  EXPECT_EQ(queue.visit(0).deterministic_runs, VisitPlan::kUnlimited);
}

TEST(AflFast, ACycleWithoutARunIsFollowedByAnOrdinaryOne) {
  Queue queue{{.power_schedule = "lin", .deterministic = Deterministic::kNone}};
  queue.hit(queue.add(), 1000);
  EXPECT_EQ(queue.visit(0, 1).havoc_runs, 0U);
  EXPECT_EQ(queue.visit(0, 2).havoc_runs, 256U);
  EXPECT_EQ(queue.visit(0, 3).havoc_runs, 0U);
}

TEST(EcoFuzzEnergy, FollowsTheAverageCostAndTheRegret) {
  Queue queue{{.seed = "ecofuzz", .classic = true}};
  for (int i = 0; i < 4; ++i) queue.add();
  const VisitPlan first = queue.visit(0, 1, 512);
  EXPECT_THAT((std::array<std::uint64_t, 4>{first.havoc_runs, first.deterministic_runs, first.splice_attempts,
                                            first.doublings}),
              ElementsAre(1024, 0, 0, 0));

  // A find has cost 1024 runs, and the rate is the last regret, 1/2.
  queue.hit(2, 512);
  queue.hit(3, 1024);
  EXPECT_EQ(queue.plan(1).havoc_runs, 512U);
  EXPECT_EQ(queue.plan(2).havoc_runs, 256U);
  EXPECT_EQ(queue.plan(3).havoc_runs, 128U);

  // No find makes the rate 1.1. Exploitation repeats a fruitful visit and doubles a fruitless one.
  queue.visit(3);
  EXPECT_EQ(queue.plan(0).havoc_runs, 1126U);
  EXPECT_EQ(queue.plan(3).havoc_runs, 281U);

  // Now 1153 runs have made 100 finds: 16 times 11 caps the energy, and the rate is 1.
  queue.energy->report_stage({.seed = 1, .runs = 1, .finds = 99, .last_find_run = 1});
  EXPECT_EQ(queue.plan(0).havoc_runs, 176U);
  EXPECT_EQ(queue.plan(2).havoc_runs, 16U);
}

TEST(EcoFuzzEnergy, ALargeQueueAveragesTheRegret) {
  Queue queue{{.seed = "ecofuzz"}};
  for (int i = 0; i < 100; ++i) queue.add();
  queue.visit(0, 1, 1);  // The regret of 1/1024 is raised to 0.1.
  EXPECT_EQ(queue.visit(1).havoc_runs, 102U);
  EXPECT_EQ(queue.plan(2).havoc_runs, 675U);  // 1126 * (0.1 + 1.1) / 2
}

}  // namespace
}  // namespace beagle::test
