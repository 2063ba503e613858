#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <set>

#include "base/files.h"
#include "darwin/strategy.h"
#include "schedulers/mutation/darwin_reference.h"
#include "schedulers/mutation/mopt.h"
#include "tests/schedulers/fixtures.h"
#include "tests/support/commands.h"

namespace beagle::test {
namespace {

using testing::DoubleNear;
using testing::Each;
using testing::HasSubstr;
using testing::Pointwise;

double share_of(OperatorSet set, const std::vector<double>& chances) {
  double share = 0;
  for (std::size_t id = 0; id < chances.size(); ++id) share += contains(set, id) ? chances[id] : 0;
  return share;
}

std::vector<double> observed_shares(MutationScheduler& scheduler, Rng& rng) {
  constexpr int kStacks = 20'000;
  std::vector<double> shares(kOperators.size());
  std::array<OperatorId, 7> stack{};
  for (int i = 0; i < kStacks; ++i) {
    (void)scheduler.select(stack, rng);
    for (const OperatorId id : stack) shares.at(id) += 1.0 / (kStacks * stack.size());
  }
  return shares;
}

TEST(Distribution, DrawsFollowAnyWeightsAndAvoidZeros) {
  Rng rng{1};
  std::vector<OperatorId> draws(50'001);
  for (int round = 0; round < 30; ++round) {
    Weights weights{};
    for (double& weight : weights) weight = rng.coin() ? 0 : std::pow(rng.unit(), round % 10);
    const OperatorSet usable = rng.next();
    double total = 0;
    for (std::size_t id = 0; id < kMaxOperators; ++id) total += contains(usable, id) ? weights[id] : 0;

    Distribution{weights, usable}.fill(draws, rng);
    Weights counts{};
    for (const OperatorId id : draws) ++counts.at(id);
    for (std::size_t id = 0; id < kMaxOperators; ++id) {
      const double expected = contains(usable, id) ? weights[id] / total * 50'001 : 0;
      EXPECT_NEAR(counts[id], expected, expected == 0 ? 0 : 5 * std::sqrt(expected) + 3)
          << round << " " << id;
    }
  }
}

TEST(MutationSchedulers, SelectOnlyUsableOperatorsWithTheChancesThatTheyState) {
  for (const char* name : {"uniform", "random", "mopt", "darwin", "darwin-real"}) {
    Rng rng{2};
    const auto scheduler = started({.mutation = name}, rng, kWithoutTokens).mutation;
    std::vector<double> shares = observed_shares(*scheduler, rng);
    EXPECT_THAT(shares, Pointwise(DoubleNear(0.005), scheduler->distribution())) << name;
    EXPECT_EQ(shares[15] + shares[16], 0) << name;

    scheduler->set_usable(kAllOperators);
    shares = observed_shares(*scheduler, rng);
    EXPECT_THAT(shares, Pointwise(DoubleNear(0.005), scheduler->distribution())) << name;
    EXPECT_THAT(shares, Each(testing::Gt(0))) << name;
  }
}

TEST(Darwin, EachChildDiffersFromItsParentInOneUsableGene) {
  for (const darwin::Encoding* encoding : {&darwin::kBinaryEncoding, &darwin::kRealEncoding}) {
    Rng rng{3};
    const darwin::Strategy strategy{*encoding, {}, kWithoutTokens, rng};
    const std::span<const Weights> genes = strategy.genes();
    ASSERT_EQ(genes.size(), 25U);
    for (std::size_t i = 0; i < genes.size(); ++i) {
      OperatorSet changed = 0;
      for (std::size_t id = 0; id < kMaxOperators; ++id) {
        if (genes[i][id] != genes[i - i % 5][id]) changed |= OperatorSet{1} << id;
      }
      EXPECT_EQ(std::popcount(changed), i % 5 == 0 ? 0 : 1);
      EXPECT_EQ(changed & ~kWithoutTokens, 0U);
    }
  }
}

TEST(Darwin, RealGenesMoveByADeviationOfAQuarterAndStayPositive) {
  Rng rng{4};
  double squares = 0;
  double least = 1;
  for (int i = 0; i < 20'000; ++i) {
    squares += std::pow(darwin::kRealEncoding.perturb(10, rng) - 10, 2);
    least = std::min(least, darwin::kRealEncoding.perturb(0.1, rng));
  }
  EXPECT_NEAR(std::sqrt(squares / 20'000), 0.25, 0.005);
  EXPECT_EQ(least, 0.001);
}

TEST(Darwin, AFindCountsForEachCandidateByItsOdds) {
  const std::array mix = {Distribution::uniform(0b0011), Distribution::uniform(0b1111)};
  darwin::FindLedger ledger;
  // The mix draws {0, 1} with chance (1/4 + 1/16) / 2 = 5/32, and its two members with 8/32 and 2/32.
  ledger.add(std::array<OperatorId, 2>{0, 1}, mix, 10, 0b01);
  EXPECT_NEAR(ledger.estimate(mix[0], 0b01), 16, 1e-5);
  EXPECT_NEAR(ledger.estimate(mix[1], 0b01), 4, 1e-5);
  EXPECT_EQ(ledger.estimate(Distribution::uniform(0b1101), 0b01), 0);
  EXPECT_EQ(ledger.estimate(mix[0], 0b10), 0);
}

TEST(Darwin, TheWindowGrowsUntilItHoldsSeveralFindsAndShrinksAgain) {
  Rng rng{5};
  darwin::Strategy strategy{darwin::kBinaryEncoding, {}, kAllOperators, rng};
  const auto run = [&](int runs, int runs_per_find) {
    std::array<OperatorId, 2> stack{};
    for (int i = 1; i <= runs; ++i) {
      strategy.select(rng).fill(stack, rng);
      strategy.report(strategy.ticket(), stack, i % runs_per_find == 0 ? 1 : 0, rng);
    }
  };
  run(300'000, 10'000);
  EXPECT_EQ(strategy.window(), 32'768U);
  run(200'000, 20);
  EXPECT_EQ(strategy.window(), darwin::Strategy::kLeastWindow);
}

/// A target on which a stack's chance of a find is in proportion to its share of four good operators. For
/// uniform choices it decays from 1 in 100 to 1 in 100,000, and halfway another four become the good ones.
struct Simulation {
  static constexpr std::uint32_t kHalf = 10'000'000;
  static constexpr std::array<OperatorSet, 2> kGood = {0x0000F, 0x0F000};

  Simulation(const char* name, std::uint64_t seed) {
    Rng rng{seed};
    const auto scheduler = started({.mutation = name}, rng).mutation;
    for (std::size_t half = 0; half < 2; ++half) {
      for (std::uint32_t run = 0; run < kHalf; run += 1000) {
        const double rate = half == 1 ? 1e-5 : std::max(1e-5, 1 / (100 + run / 20.0));
        finds[half] += run_batch(*scheduler, kGood[half], rate, rng);
      }
      good_share[half] = share_of(kGood[half], scheduler->distribution());
      best_share[half] = share_of(kGood[half], scheduler->best_distribution());
    }
  }

  static int run_batch(MutationScheduler& scheduler, OperatorSet good, double rate, Rng& rng) {
    std::array<OperatorId, 16> storage{};
    MutationReport result{.stack = std::span{storage}.first(2U << rng.below(4))};
    const std::span stack{storage.data(), result.stack.size()};
    const double best_rate = rate * 17 / 4;
    auto until_chance = static_cast<std::int64_t>(std::log(1 - rng.unit()) / std::log(1 - best_rate));
    int finds = 0;
    for (int run = 0; run < 1000; ++run) {
      result.ticket = scheduler.select(stack, rng);
      result.find = false;
      if (until_chance-- == 0) {
        until_chance = static_cast<std::int64_t>(std::log(1 - rng.unit()) / std::log(1 - best_rate));
        result.find = contains(good, stack[rng.below(static_cast<std::uint32_t>(stack.size()))]);
        finds += result.find ? 1 : 0;
      }
      scheduler.report(result, rng);
    }
    return finds;
  }

  std::array<int, 2> finds{};
  std::array<double, 2> good_share{};
  std::array<double, 2> best_share{};
};

TEST(Darwin, ConcentratesOnGoodOperatorsFollowsAChangeAndBeatsUniform) {
  for (const std::uint64_t seed : {1U, 2U, 3U}) {
    const Simulation uniform{"uniform", seed};
    const Simulation darwin{"darwin", seed};
    for (const std::size_t half : {0U, 1U}) {
      SCOPED_TRACE(testing::Message() << "seed " << seed << ", half " << half);
      // Uniform choices give the good operators 4/17, or 0.24.
      EXPECT_GT(darwin.good_share[half], 0.4);
      EXPECT_GT(darwin.best_share[half], 0.45);
      EXPECT_GT(darwin.finds[half], uniform.finds[half] * 1.2);
    }
  }
}

TEST(Darwin, TheRealEncodingLearnsAndFollowsAChangeToo) {
  EXPECT_THAT(Simulation("darwin-real", 1).good_share, Each(testing::Gt(0.35)));
}

TEST(Darwin, OutsideClassicItCountsWorkAndChoosesDepths) {
  for (const bool classic : {false, true}) {
    Rng rng{4};
    const auto scheduler = started({.classic = classic}, rng, 0b11).mutation;
    std::array<OperatorId, 32> room{};
    int deep = 0;
    // Operator 0 finds twice as often at ten times the work; and only stacks of 8 or more find at all.
    for (int run = 0; run < 200'000; ++run) {
      const std::span stack = std::span{room}.first(classic ? 8 : scheduler->select_depth(rng));
      const Ticket ticket = scheduler->select(stack, rng);
      const bool find = stack.size() >= 8 && rng.below(stack[0] == 0 ? 100 : 200) == 0;
      scheduler->report({ticket, stack, 0b11, find, find, false, stack[0] == 0 ? 10'000U : 1000U}, rng);
      deep += stack.size() >= 8;
    }
    EXPECT_EQ(scheduler->distribution()[0] > 0.5, classic);
    EXPECT_GT(deep, 100'000);
    EXPECT_EQ(scheduler->select_depth(rng) == 0, classic);
    EXPECT_EQ(scheduler->stage_shares().has_value(), !classic);
  }
}

TEST(Darwin, TheStageThatFindsMostForItsWorkGetsMoreOfIt) {
  Rng rng{4};
  const auto scheduler = started({}, rng).mutation;
  const auto shares_after = [&](StageKind best, int reports) {
    for (int report = 0; report < reports; ++report) {
      const auto stage = std::array{StageKind::kComparisons, StageKind::kDeterministic, StageKind::kHavoc,
                                    StageKind::kSplice}[rng.below(4)];
      const std::uint32_t finds = rng.below(stage == best ? 2 : 20) == 0 ? 1 : 0;
      scheduler->report_stage(
          {.stage = stage, .runs = 500, .finds = finds, .edge_finds = finds, .work = 1000}, rng);
    }
    return scheduler->stage_shares().value_or(StageShares{});
  };
  EXPECT_GT(shares_after(StageKind::kComparisons, 1000).comparisons, 0.6);
  EXPECT_LT(shares_after(StageKind::kHavoc, 2000).comparisons, 0.3);
}

TEST(DarwinReference, StepsForwardToTheFirstEnabledOperator) {
  const auto choice = DarwinReferenceScheduler::first_enabled;
  EXPECT_EQ(choice(0b0100100, 0), 2);
  EXPECT_EQ(choice(0b0100100, 2), 2);
  EXPECT_EQ(choice(0b0100100, 3), 5);
  EXPECT_EQ(choice(0b0100100, 6), 2);
  EXPECT_EQ(choice(0, 6), 6);
}

TEST(DarwinReference, UsesOneOperatorPerStackAndNeverTokensLearntLater) {
  Rng rng{6};
  const auto scheduler = started({.mutation = "darwin-reference"}, rng, kWithoutTokens).mutation;
  scheduler->set_usable(kAllOperators);
  std::set<OperatorId> seen;
  std::array<OperatorId, 8> stack{};
  for (int i = 0; i < 2000; ++i) {
    (void)scheduler->select(stack, rng);
    ASSERT_EQ(std::ranges::count(stack, stack[0]), 8);
    seen.insert(stack[0]);
  }
  EXPECT_EQ(seen.size(), 15U);
  EXPECT_EQ(*seen.rbegin(), 14);
}

TEST(DarwinReference, FreezesAfterAboutElevenFinds) {
  constexpr int kCampaigns = 300;
  int finds = 0;
  Rng rng{7};
  std::array<OperatorId, 2> stack{};
  const auto run = [&](MutationScheduler& scheduler, bool find) {
    scheduler.report({.ticket = scheduler.select(stack, rng), .stack = stack, .find = find}, rng);
  };
  for (int campaign = 0; campaign < kCampaigns; ++campaign) {
    const auto scheduler = started({.mutation = "darwin-reference"}, rng).mutation;
    for (; statistic(*scheduler, "darwin_frozen") != "5"; ++finds) {
      run(*scheduler, true);
      for (auto idle = 20 + rng.below(20); idle > 0; --idle) run(*scheduler, false);
    }
    const std::vector<double> frozen = scheduler->distribution();
    for (int i = 0; i < 40; ++i) run(*scheduler, true);
    ASSERT_EQ(scheduler->distribution(), frozen);
  }
  // The first find is the first parent's; then 5/4 + 5/3 + 5/2 + 5/1 more are needed on average.
  EXPECT_NEAR(static_cast<double>(finds) / kCampaigns, 11.4, 0.8);
}

TEST(RandomScheduler, StartsUniformAndRedrawsEveryTwoToTheTwentySelections) {
  Rng rng{8};
  const auto scheduler = started({.mutation = "random"}, rng).mutation;
  std::vector<OperatorId> stack(1 << 20);
  (void)scheduler->select(stack, rng);
  EXPECT_THAT(scheduler->distribution(), Each(DoubleNear(1.0 / 17, 1e-12)));

  Rng twin = rng;
  std::vector<double> expected(17);
  for (double& weight : expected) weight = 1 + twin.below(128);
  const double total = std::accumulate(expected.begin(), expected.end(), 0.0);
  for (double& weight : expected) weight /= total;
  (void)scheduler->select(stack, rng);
  EXPECT_THAT(scheduler->distribution(), Pointwise(DoubleNear(1e-12), expected));
}

std::vector<double> static_distribution(const std::string& text, OperatorSet usable = kAllOperators) {
  const TemporaryDirectory folder;
  write_text(folder.path() / "weights", text);
  Rng rng{9};
  return started({.mutation = "static:" + (folder.path() / "weights").string()}, rng, usable)
      .mutation->distribution();
}

TEST(StaticScheduler, ReadsWhatDarwinWrites) {
  Rng rng{10};
  const std::vector<double> best = started({.mutation = "darwin-real"}, rng).mutation->best_distribution();
  EXPECT_THAT(static_distribution(distribution_text(kOperators, best)), Pointwise(DoubleNear(1e-5), best));
}

TEST(StaticScheduler, ReadsWhatPeopleType) {
  std::vector<double> expected(17);
  expected[0] = 0.25;
  expected[2] = 0.75;
  for (const char* text : {"a 1\nc 3", "\xEF\xBB\xBF# mine\r\n\r\n  c\t.75 # most\r\na = 2.5e-1\r\n",
                           "a,1\rb;0\rc: 3\r", "a 0.5e308\nc 1.5e308\n"}) {
    EXPECT_THAT(static_distribution(text), Pointwise(DoubleNear(1e-12), expected)) << text;
  }
  EXPECT_NEAR(static_distribution("q 1", kWithoutTokens)[0], 1.0 / 15, 1e-12);
}

TEST(StaticScheduler, NamesTheLineThatItCannotUse) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"a 1\r\nb 0,5", "Line 2: the weight of 'b' is '0,5'"},
      {"a -1", "Line 1: the weight of 'a' is '-1'"},
      {"a nan", "not a number"},
      {"a", "not a number"},
      {"a 1\n\na 2", "Line 3: 'a' has a weight already"},
      {"a 1\nzap 2", "Line 2: this campaign has no operator 'zap'.\nUse these: a, b, c"},
      {"a 0", "no operator a weight above 0"},
      {"", "no operator a weight above 0"},
      {std::string(70'000, '\n'), "larger than the limit"}};
  for (const auto& bad : cases) {
    EXPECT_THAT(error_of([&] { static_distribution(bad.first); }), HasSubstr(bad.second));
  }
}

TEST(Mopt, MovesAParticleByItsFormula) {
  EXPECT_DOUBLE_EQ(MoptScheduler::inertia(0), 0.9);
  EXPECT_DOUBLE_EQ(MoptScheduler::inertia(2500), 0.6);
  EXPECT_DOUBLE_EQ(MoptScheduler::inertia(5000), 0.3);

  MoptScheduler::Particle particle{.position = 0.2};
  particle.move(0.9, 0.1, 0.5, 0.25);  // 0.9 * 0.1 + 0.5 * (0.5 - 0.2) + 0.25 * (0.1 - 0.2)
  EXPECT_NEAR(particle.velocity, 0.215, 1e-12);
  EXPECT_NEAR(particle.position, 0.415, 1e-12);
  particle.move(9, 0, 0, 0);
  EXPECT_EQ(particle.position, 1);
  particle.move(0, 0, 0, 0.999);
  EXPECT_EQ(particle.position, 0.05);
}

TEST(Mopt, PilotsEachSwarmThenRunsTheFittestThenMoves) {
  Rng rng{11};
  MoptScheduler mopt;
  mopt.init(kOperators, kAllOperators, rng);
  // Operator 1 is stacked twice and credited once; operator 2 never takes effect.
  const std::array<OperatorId, 4> stack = {0, 1, 1, 2};
  const auto visit = [&](std::uint64_t runs, std::uint64_t finds, OperatorSet applied = 0b011) {
    for (std::uint64_t i = 0; i < runs; ++i)
      mopt.report({.stack = stack, .applied = applied, .find = i < finds}, rng);
    mopt.report_visit(rng);
  };

  visit(50'000, 10);
  EXPECT_EQ(statistic(mopt, "mopt_period"), "pilot 0");
  visit(50'000, 0);
  EXPECT_EQ(statistic(mopt, "mopt_period"), "pilot 1");
  EXPECT_DOUBLE_EQ(mopt.particle(0, 0).best_efficiency, 10.0 / 100'000);
  EXPECT_DOUBLE_EQ(mopt.particle(0, 1).best_efficiency, 10.0 / 200'000);
  EXPECT_EQ(mopt.particle(0, 1).local_best, mopt.particle(0, 1).position);
  EXPECT_EQ(mopt.particle(0, 2).local_best, 0.5);

  for (const std::uint64_t finds : {2U, 8U, 8U, 2U}) visit(50'001, finds);
  EXPECT_EQ(statistic(mopt, "mopt_period"), "core 2");
  const double before = mopt.particle(2, 0).position;
  EXPECT_NEAR(mopt.distribution()[0], before, 1e-12);

  visit(500'001, 20, 0b001);
  EXPECT_EQ(statistic(mopt, "mopt_generation"), "1");
  EXPECT_EQ(statistic(mopt, "mopt_period"), "pilot 0");
  EXPECT_DOUBLE_EQ(mopt.global_best(0), 50.0 / 80);
  EXPECT_DOUBLE_EQ(mopt.global_best(1), 30.0 / 80);
  EXPECT_EQ(mopt.global_best(2), 0.5);
  EXPECT_NE(mopt.particle(2, 0).position, before);
}

}  // namespace
}  // namespace beagle::test
