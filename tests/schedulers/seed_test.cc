#include <gmock/gmock.h>

#include <algorithm>
#include <bitset>
#include <set>

#include "schedulers/seed/afl.h"
#include "schedulers/seed/differential.h"
#include "schedulers/seed/ecofuzz.h"
#include "tests/schedulers/fixtures.h"

namespace beagle::test {
namespace {

using testing::ElementsAre;
using Coverage = std::bitset<96>;

std::vector<std::uint32_t> edges_of(const Coverage& coverage) {
  std::vector<std::uint32_t> edges;
  for (std::uint32_t edge = 0; edge < coverage.size(); ++edge) {
    if (coverage[edge]) edges.push_back(edge);
  }
  return edges;
}

/// The paper's worked example; s1 to s5 are seeds 0 to 4.
constexpr std::array<std::pair<Coverage, std::uint32_t>, 5> kExample = {
    {{0b101100, 4}, {0b101101, 3}, {0b101010, 1}, {0b101100, 1}, {0b010010, 4}}};

std::unique_ptr<SeedScheduler> with_example(const SchedulerOptions& options) {
  auto scheduler = make_schedulers(options).seed;
  // Backwards, since ties must follow the ids and not the order of arrival.
  for (SeedId id = kExample.size(); id-- > 0;) {
    scheduler->report_added({.id = id, .edges = edges_of(kExample[id].first), .length = kExample[id].second});
  }
  return scheduler;
}

std::vector<std::uint64_t> scores_of(DistanceScores& distances) {
  const std::span<const std::uint64_t> scores = distances.scores();
  return {scores.begin(), scores.end()};
}

TEST(Differential, ScoresThePapersExample) {
  SummedDistances sums;
  GreatestDistances greatest;
  for (const auto& seed : kExample) {
    sums.add(edges_of(seed.first));
    greatest.add(edges_of(seed.first));
  }
  EXPECT_THAT(scores_of(sums), ElementsAre(8, 11, 10, 8, 19));
  EXPECT_THAT(scores_of(greatest), ElementsAre(5, 6, 3, 5, 6));
}

TEST(Differential, PicksFromThePapersExampleUnderEveryScoreAndSelector) {
  struct Case {
    std::optional<double> lambda;
    SeedId by_avg;
    SeedId by_max;
  };
  for (const Case& expected : {Case{{}, 2, 3}, {0.125, 2, 3}, {0.5, 1, 1}, {1, 1, 1}, {1.25, 4, 1}}) {
    for (const bool classic : {false, true}) {
      SCOPED_TRACE(expected.lambda.value_or(-1));
      EXPECT_THAT(visits(*with_example({.score = "avg", .lambda = expected.lambda, .classic = classic}), 1),
                  ElementsAre(expected.by_avg));
      EXPECT_THAT(visits(*with_example({.score = "max", .lambda = expected.lambda, .classic = classic}), 1),
                  ElementsAre(expected.by_max));
    }
  }
}

TEST(Differential, ARoundGivesEachSeedOneTurnAndNewSeedsJoinAtOnce) {
  const auto scheduler = with_example({.classic = true});
  scheduler->report_favoured(std::array<SeedId, 1>{0});
  EXPECT_THAT(visits(*scheduler, 5, 1'000'000), ElementsAre(2, 3, 4, 1, 0));
  EXPECT_EQ(scheduler->cycle(), 1U);
  EXPECT_THAT(visits(*scheduler, 1), ElementsAre(2));
  EXPECT_EQ(scheduler->cycle(), 2U);
  scheduler->report_added({.id = 9, .edges = edges_of(0xFF00), .length = 0});
  EXPECT_THAT(visits(*scheduler, 2), ElementsAre(9, 3));
}

TEST(Differential, LambdaLeavesOutLongSeedsUntilTheyAreTrimmed) {
  const auto scheduler = with_example({.selector = "lambda"});
  EXPECT_EQ(scheduler->name(), "differential avg/lambda=0.125");
  EXPECT_EQ(statistic(*scheduler, "lambda_excluded"), "60.00%");
  EXPECT_THAT(visits(*scheduler, 4), ElementsAre(2, 3, 2, 3));
  scheduler->report_trimmed(4, 1, 0);
  EXPECT_THAT(visits(*scheduler, 1), ElementsAre(4));
  // With no deviation the strict bound would leave nothing.
  scheduler->report_trimmed(0, 1, 0);
  scheduler->report_trimmed(1, 1, 0);
  EXPECT_THAT(visits(*scheduler, 2), ElementsAre(1, 0));
}

TEST(Differential, ALoneSeedIsPickedEveryTime) {
  for (const char* score : {"avg", "max"}) {
    const auto scheduler = make_schedulers({.score = score, .lambda = 0}).seed;
    scheduler->report_added({.id = 3, .length = 7});
    EXPECT_THAT(visits(*scheduler, 2), ElementsAre(3, 3));
  }
}

TEST(Differential, ABudgetBringsFavouredSeedsBackAndStarvesNoOther) {
  const auto scheduler = with_example({.score = "avg"});
  scheduler->report_favoured(std::array<SeedId, 1>{0});
  EXPECT_THAT(visits(*scheduler, 8, DifferentialScheduler::kLeastRoundRuns / 2),
              ElementsAre(0, 2, 0, 3, 0, 4, 0, 1));
  EXPECT_EQ(scheduler->cycle(), 4U);
  scheduler->report_added({.id = 5, .edges = edges_of(0b101100), .length = 1000});
  scheduler->report_favoured(std::array<SeedId, 2>{0, 5});
  EXPECT_THAT(visits(*scheduler, 2), ElementsAre(5, 0));
}

TEST(Differential, FavouredSeedsThatHitFewEdgesWaitForTheOthers) {
  for (const bool classic : {false, true}) {
    const auto scheduler = make_schedulers({.score = "avg", .classic = classic}).seed;
    scheduler->report_added({.id = 0, .edges = edges_of(0x0FF), .length = 100});
    scheduler->report_added({.id = 1, .edges = edges_of(0x1FF), .length = 50});
    scheduler->report_added({.id = 2, .edges = edges_of(0x200), .length = 1});
    scheduler->report_favoured(std::array<SeedId, 3>{0, 1, 2});
    EXPECT_EQ(visits(*scheduler, 3), (classic ? std::vector<SeedId>{2, 1, 0} : std::vector<SeedId>{1, 0, 2}));
  }
}

/// Mostly near an earlier seed, as in a queue, so that the majority drifts.
Coverage next_coverage(const std::vector<Coverage>& queue, Rng& rng) {
  Coverage coverage;
  if (!queue.empty() && rng.below(8) != 0)
    coverage = queue[rng.below(static_cast<std::uint32_t>(queue.size()))];
  for (auto flips = rng.below(30); flips > 0; --flips) coverage.flip(rng.below(96));
  return coverage;
}

std::vector<std::uint64_t> brute_force(const std::vector<Coverage>& queue, bool greatest) {
  std::vector<std::uint64_t> scores;
  for (const Coverage& seed : queue) {
    std::uint64_t score = 0;
    for (const Coverage& other : queue) {
      const std::uint64_t distance = (seed ^ other).count();
      score = greatest ? std::max(score, distance) : score + distance;
    }
    scores.push_back(score);
  }
  return scores;
}

TEST(Differential, IncrementalScoresEqualBruteForce) {
  for (std::uint32_t seed = 1; seed <= 20; ++seed) {
    Rng rng{seed};
    SummedDistances sums;
    GreatestDistances greatest;
    std::vector<Coverage> queue;
    while (queue.size() < 80) {
      for (auto burst = 1 + rng.below(seed); burst > 0; --burst) {
        queue.push_back(next_coverage(queue, rng));
        sums.add(edges_of(queue.back()));
        greatest.add(edges_of(queue.back()));
      }
      ASSERT_EQ(scores_of(sums), brute_force(queue, false)) << seed;
      ASSERT_EQ(scores_of(greatest), brute_force(queue, true)) << seed;
    }
  }
}

TEST(Differential, SavedScoresStayExactWhenSeedsChangeVanishOrJoin) {
  for (std::uint32_t seed = 1; seed <= 40; ++seed) {
    Rng rng{seed};
    GreatestDistances before;
    std::vector<Coverage> queue;
    for (int i = 0; i < 40; ++i) {
      queue.push_back(next_coverage(queue, rng));
      before.add(edges_of(queue.back()));
      if (i == 35) (void)before.scores();
    }
    StateWriter saved;
    before.save(saved);

    for (auto edits = seed % 4; edits > 0; --edits) {
      queue[rng.below(40)] = next_coverage(queue, rng);
      queue.erase(queue.begin() + rng.below(40));
      queue.push_back(next_coverage(queue, rng));
    }
    GreatestDistances after;
    for (const Coverage& coverage : queue) after.add(edges_of(coverage));
    StateReader reader{saved.bytes()};
    after.load(reader);
    ASSERT_EQ(scores_of(after), brute_force(queue, true)) << seed;
  }
}

TEST(Differential, ATallyCarriesBeforeItsCountersOverflow) {
  Rng rng{1};
  std::vector<std::uint64_t> totals(150);
  std::vector<std::uint64_t> expected(200);
  SeedTally tally{totals, expected.size()};
  for (int round = 0; round < 600; ++round) {
    const std::uint32_t amount = round % 50 == 0 ? 300 : 1 + rng.below(3);
    const std::uint32_t percent = rng.below(101);
    SeedSet set;
    for (SeedSet::Slot slot = 0; slot < expected.size(); ++slot) {
      if (slot != 77 && rng.below(100) >= percent) continue;
      set.append(slot);
      expected[slot] += amount;
    }
    tally.add(set, amount);
  }
  tally.carry();
  expected.resize(totals.size());
  EXPECT_EQ(totals, expected);
}

TEST(Differential, SharedEdgesTakeNoRoom) {
  CoverageIndex index;
  index.add(edges_of(0xF000));
  for (int i = 0; i < 7; ++i) index.add(edges_of(0x00FF));
  EXPECT_THAT(std::vector(index.radii().begin(), index.radii().end()), ElementsAre(12, 0, 0, 0, 0, 0, 0, 0));
}

TEST(Differential, AFirstLoadIsScoredExactlyFromItsOutliers) {
  Rng rng{5};
  std::vector<Coverage> queue;
  GreatestDistances greatest{false};
  while (queue.size() < 3 * GreatestDistances::kMostOutliers) {
    // Most differ in a few edges from one path, and some in many.
    Coverage coverage{0xffff};
    for (std::uint32_t flips = 1U << rng.below(1 + rng.below(7)); flips > 0; --flips)
      coverage.flip(rng.below(96));
    greatest.add(edges_of(queue.emplace_back(coverage)));
  }
  EXPECT_EQ(scores_of(greatest), brute_force(queue, true));
}

/// How often each seed is picked in 300 visits. Each is its edges, its cost, and whether it is an import.
std::vector<std::ptrdiff_t> rare_picks(const std::vector<std::tuple<Coverage, std::uint64_t, bool>>& seeds) {
  const auto scheduler = make_schedulers({}).seed;
  for (SeedId id = 0; const auto& [coverage, cost, imported] : seeds)
    scheduler->report_added(
        {.id = id++, .edges = edges_of(coverage), .length = 10, .cost = cost, .imported = imported});
  const std::vector<SeedId> picks = visits(*scheduler, 300, 256);
  std::vector<std::ptrdiff_t> counts;
  for (SeedId id = 0; id < seeds.size(); ++id) counts.push_back(std::ranges::count(picks, id));
  return counts;
}

TEST(RareDistance, OnlyEdgesThatASeedHitsMakeItFar) {
  const auto counts =
      rare_picks({{0x1, 0, false}, {0xff1, 0, false}, {0xff1, 0, false}, {0xff001, 0, false}});
  EXPECT_GT(counts[0], 0) << "no seed starves";
  EXPECT_LT(counts[0] * 4, counts[1]) << "an input that is rejected at once is near";
  EXPECT_GT(counts[3], counts[1] * 3 / 2) << "two seeds share the turns of their edges";
}

TEST(RareDistance, CheapSeedsAndAWorkersOwnPartOfTheProgramGoFirst) {
  const auto counts = rare_picks({{0xf, 500, false}, {0xf0, 3500, false}, {0xf00, 500, true}});
  EXPECT_GT(counts[0], counts[1] * 3 / 2);
  EXPECT_GT(counts[0], counts[2] * 3 / 2);
}

TEST(AflSeeds, SkipsByAflsTable) {
  AflSeedScheduler afl;
  for (SeedId id = 0; id < 10; ++id) afl.report_added({.id = id, .length = 4, .fuzzed = id == 1 || id == 3});
  afl.report_favoured(std::array<SeedId, 2>{0, 1});
  const auto skips = [&] {
    return std::array{afl.skip_percent(0), afl.skip_percent(1), afl.skip_percent(2), afl.skip_percent(3)};
  };
  EXPECT_THAT(skips(), ElementsAre(0, 99, 99, 99));
  EXPECT_THAT(visits(afl, 2), ElementsAre(0, 1));
  EXPECT_THAT(skips(), ElementsAre(0, 0, 0, 0));
  afl.report_added({.id = 10, .length = 4});
  EXPECT_THAT(skips(), ElementsAre(0, 0, 95, 95));
  Rng rng{1};
  while (afl.cycle() == 1) (void)afl.select(rng);
  EXPECT_THAT(skips(), ElementsAre(0, 0, 75, 95));
}

TEST(AflSeeds, VisitsFavouredSeedsTwentyTimesAsOften) {
  AflSeedScheduler afl;
  for (SeedId id = 0; id < 21; ++id) afl.report_added({.id = 2 * id, .length = 4, .fuzzed = true});
  afl.report_favoured(std::array<SeedId, 1>{8});
  const std::vector<SeedId> seeds = visits(afl, 10'000);
  EXPECT_NEAR(static_cast<double>(std::ranges::count(seeds, 8U)), 5000, 150);
  EXPECT_EQ(std::set(seeds.begin(), seeds.end()).size(), 21U);
}

TEST(SplicePartner, IsAnotherSeedOfTwoBytesOrMore) {
  const auto scheduler = with_example({.score = "avg"});
  scheduler->report_trimmed(4, 1, 0);
  Rng rng{1};
  std::set<std::optional<SeedId>> partners;
  for (int i = 0; i < 100; ++i) partners.insert(scheduler->select_partner(0, rng));
  EXPECT_THAT(partners, ElementsAre(std::nullopt, 1U));

  AflSeedScheduler alone;
  alone.report_added({.id = 0, .length = 9});
  EXPECT_EQ(alone.select_partner(0, rng), std::nullopt);
}

TEST(EcoFuzzSeeds, ExploresTheOldestThenExploitsByReward) {
  EcoFuzzSeedScheduler eco;
  for (const SeedId id : {0U, 1U, 4U}) eco.report_added({.id = id, .length = 4, .path_hash = 100 + id});
  EXPECT_THAT(visits(eco, 3), ElementsAre(0, 1, 4));
  eco.report_paths(0, std::array<std::uint32_t, 4>{100, 7, 7, 101});
  eco.report_paths(1, std::array<std::uint32_t, 4>{101, 101, 101, 7});
  eco.report_paths(4, std::array<std::uint32_t, 2>{104, 7});
  EXPECT_DOUBLE_EQ(eco.reward(0), 1 - 0.25 / 1);
  EXPECT_DOUBLE_EQ(eco.reward(1), 1 - 0.75 / 2);
  EXPECT_DOUBLE_EQ(eco.reward(4), 1 - 0.5 / 3);
  EXPECT_THAT(visits(eco, 2), ElementsAre(4, 0));

  eco.report_added({.id = 5, .length = 4, .path_hash = 105});
  EXPECT_THAT(visits(eco, 1), ElementsAre(5));
  eco.report_paths(5, std::array<std::uint32_t, 1>{105});
  EXPECT_THAT(visits(eco, 3), ElementsAre(5, 1, 4));
  EXPECT_EQ(eco.cycle(), 2U);
}

}  // namespace
}  // namespace beagle::test
