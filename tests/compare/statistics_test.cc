#include "tools/compare/statistics.h"

#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <limits>

#include "base/rng.h"
#include "tools/compare/charts.h"
#include "tools/compare/html.h"

// Expected values are those of R 4.2: wilcox.test, p.adjust, quantile and qwilcox, and wilcox.exact from its
// exactRankTests package where there are ties.
namespace beagle::compare {
namespace {

using testing::AllOf;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::Not;
using testing::Pointwise;
using Sample = std::vector<double>;

constexpr double kNever = std::numeric_limits<double>::infinity();

/// Hollander and Wolfe's permeability constants, the two-sample example in R's manual.
const Sample kAtTerm{0.80, 0.83, 1.89, 1.04, 1.45, 1.38, 1.91, 1.64, 0.73, 1.46};
const Sample kEarlier{1.15, 0.88, 0.90, 0.74, 1.21};

TEST(MannWhitney, MatchesHollanderAndWolfesExample) {
  EXPECT_THAT(mann_whitney(kAtTerm, kEarlier), FieldsAre(35, 0.7, DoubleNear(0.2544122544, 1e-9)));
  EXPECT_THAT(mann_whitney(kEarlier, kAtTerm), FieldsAre(15, 0.3, DoubleNear(0.2544122544, 1e-9)));
}

TEST(MannWhitney, IsExactWithTiesOnStudentsSleepData) {
  const Sample first{0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0};
  const Sample second{1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4};
  EXPECT_THAT(mann_whitney(first, second), FieldsAre(25.5, 0.255, DoubleNear(0.0658165364, 1e-9)));
  EXPECT_NEAR(mann_whitney(Sample{1, 1, 2, 2, 2, 3, 5}, Sample{2, 3, 3, 5}).p, 0.203030303, 1e-9);
}

TEST(MannWhitney, CrossesFivePercentAtTheTabledCriticalValues) {
  const auto p_at = [](int size, int u) {
    Sample a;
    Sample b;
    for (int i = 0; i < size; ++i) {
      b.push_back(i);
      a.push_back(std::clamp(u - i * size, 0, size) - 0.5 + i / 100.0);
    }
    EXPECT_EQ(mann_whitney(a, b).u, u);
    return mann_whitney(a, b).p;
  };
  for (const auto& [size, critical] : {std::pair{5, 2}, {8, 13}, {10, 23}, {15, 64}, {20, 127}}) {
    EXPECT_LE(p_at(size, critical), 0.05) << size;
    EXPECT_GT(p_at(size, critical + 1), 0.05) << size;
  }
}

/// U for the values that `chosen` marks, pair by pair.
double u_of_split(const Sample& values, unsigned chosen) {
  double u = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    for (std::size_t j = 0; j < values.size(); ++j) {
      if ((chosen >> i & 1) == 1 && (chosen >> j & 1) == 0)
        u += values[i] == values[j] ? 0.5 : values[i] > values[j];
    }
  }
  return u;
}

TEST(MannWhitney, AgreesWithCountingEverySplit) {
  Rng rng{1};
  for (int round = 0; round < 100; ++round) {
    Sample values(2 + rng.below(9));
    for (double& value : values) value = rng.below(5) == 0 ? kNever : rng.below(4);
    const std::uint32_t size = 1 + rng.below(static_cast<std::uint32_t>(values.size()) - 1);
    const double mean = static_cast<double>(size * (values.size() - size)) / 2;
    const double u = u_of_split(values, (1U << size) - 1);
    double extreme = 0;
    double all = 0;
    for (unsigned chosen = 0; chosen < 1U << values.size(); ++chosen) {
      if (std::popcount(chosen) != static_cast<int>(size)) continue;
      ++all;
      if (std::abs(u_of_split(values, chosen) - mean) >= std::abs(u - mean)) ++extreme;
    }
    ASSERT_THAT(mann_whitney(std::span{values}.first(size), std::span{values}.subspan(size)),
                FieldsAre(u, u / (2 * mean), DoubleNear(extreme / all, 1e-12)));
  }
}

TEST(MannWhitney, LargeSamplesUseTheNormalLawCorrectedForTies) {
  Sample a;
  Sample b;
  for (int i = 0; i < 40; ++i) a.push_back(i % 7);
  for (int i = 0; i < 35; ++i) b.push_back(i % 9);
  EXPECT_NEAR(mann_whitney(a, b).p, 0.08781788584, 1e-9);
  EXPECT_THAT(mann_whitney(Sample(40, 3), Sample(40, 3)), FieldsAre(800, 0.5, 1));
}

TEST(Holm, StepsDownAndNeverReordersOrPassesOne) {
  EXPECT_THAT(holm_adjusted(Sample{0.01, 0.04, 0.03, 0.005}),
              Pointwise(DoubleNear(1e-12), Sample{0.03, 0.06, 0.06, 0.02}));
  EXPECT_THAT(holm_adjusted(Sample{0.7, 0.6}), ElementsAre(1, 1));
}

TEST(Spread, InterpolatesAndBearsTrialsThatNeverFoundTheBug) {
  EXPECT_THAT(spread_of(kAtTerm), FieldsAre(0.73, DoubleNear(0.8825, 1e-12), DoubleNear(1.415, 1e-12),
                                            DoubleNear(1.595, 1e-12), 1.91));
  EXPECT_THAT(spread_of({kNever, 2, kNever, 6}), FieldsAre(2, 5, kNever, kNever, kNever));
  EXPECT_THAT(spread_of({4}), FieldsAre(4, 4, 4, 4, 4));
}

/// "high" always beats "base", and "same" is no different. Only "high" finds a bug, in four of its trials.
class ThreeConfigurations : public testing::Test {
 protected:
  void run(std::uint32_t trials) {
    plan_.target.command = {"./<script>"};
    plan_.budget = {Budget::Unit::kRuns, 1000};
    plan_.trials = trials;
    plan_.configurations = {{"base"}, {"high"}, {"same", {}, "a && <b>"}};
    plan_.declared = {{1, 0}, {2, 0}};
    results_.resize(3);
    for (std::uint32_t k = 0; k < trials; ++k) {
      for (const std::size_t i : {0U, 1U, 2U}) {
        results_[i].push_back(
            {.seconds = 1, .coverage = {{{}, 10}, {{1, 100.0 * k}, k + (i == 1 ? 200 : 100)}}});
      }
      if (k < 4) results_[1].back().bugs = {{{11, "abort in <lib>", "abort"}, {1, 100.0 * (k + 1)}, "crash"}};
    }
    analysis_ = analyse(plan_, results_);
    report_ = make_report(plan_, results_, analysis_);
  }

  Plan plan_;
  Results results_;
  Analysis analysis_;
  Summary report_;
};

TEST_F(ThreeConfigurations, OnlyDeclaredComparisonsAreCorrectedAndJudged) {
  run(5);
  const std::vector<Comparison>& comparisons = analysis_.of(Metric::kEdges).comparisons;
  ASSERT_EQ(comparisons.size(), 3);
  EXPECT_DOUBLE_EQ(comparisons[0].adjusted_p.value_or(0), 2 * 2.0 / 252);
  EXPECT_EQ(comparisons[1].adjusted_p, 1);
  EXPECT_LT(comparisons[2].test.p, 0.01);
  EXPECT_FALSE(comparisons[2].significant());
  EXPECT_TRUE(analysis_.of(Metric::kSpeed).comparisons.empty());
  EXPECT_THAT(terminal_text(report_, {}),
              AllOf(HasSubstr("high has significantly more edges than base (medians 202 and 102)."),
                    HasSubstr("No significant difference in edges between same and base"),
                    Not(HasSubstr("Raise -n"))));
}

TEST_F(ThreeConfigurations, TooFewTrialsAreCalledSo) {
  run(4);  // p is 2/70 at best, and the correction doubles it.
  EXPECT_THAT(
      terminal_text(report_, {}),
      AllOf(HasSubstr("No significant difference in edges between high and base"), HasSubstr("Raise -n")));
}

TEST_F(ThreeConfigurations, TrialsThatMissABugCountAgainstItsMedian) {
  run(5);
  EXPECT_THAT(
      report_.tables.back().rows,
      ElementsAre(testing::_, ElementsAre("base", "0 of 5", "not reached", "not reached", "not reached"),
                  ElementsAre("high", "4 of 5", "200", "300", "400"), testing::_));
}

TEST_F(ThreeConfigurations, BandsFollowTheTrialsStepByStep) {
  run(5);
  EXPECT_THAT(coverage_at(results_[0], plan_.budget, 199), FieldsAre(10, 10, 10, 100, 101));
  EXPECT_THAT(coverage_at(results_[0], plan_.budget, 1000), FieldsAre(100, 101, 102, 103, 104));
}

TEST_F(ThreeConfigurations, ThePageStandsAloneAndKeepsCommandsAsText) {
  run(1);
  const std::string page = html_page(plan_, results_, analysis_, report_);
  EXPECT_THAT(page, AllOf(HasSubstr("<polygon class=\"band\""), HasSubstr("a &#38;&#38; &#60;b&#62;")));
  for (const char* part : {"<script", "src=", "href=", "url(", "nan", "inf"}) {
    EXPECT_EQ(page.find(part), std::string::npos) << part;
  }
}

}  // namespace
}  // namespace beagle::compare
