#pragma once

#include <memory>
#include <optional>

#include "schedulers/seed/distance_scores.h"
#include "schedulers/seed/tabled.h"

namespace beagle {

struct DifferentialSeed {
  std::uint32_t length = 0;
  std::uint32_t edges = 0;
  DistanceScores::Slot slot = 0;
  bool favoured = false;
  bool fuzzed = false;
  /// It has had its turn.
  bool marked = false;

  void each_saved(auto&& visit) { visit(fuzzed, marked); }
};

struct DifferentialSettings {
  enum class Score : std::uint8_t { kAverage, kMaximum };
  static constexpr double kDefaultLambda = 0.125;

  Score score = Score::kAverage;
  /// Only seeds shorter than the mean plus this many deviations compete. Empty is the norm selector, which
  /// divides scores by lengths instead.
  std::optional<double> lambda{};
  /// The paper's rule alone: no favoured seeds, and no budget for a round.
  bool classic = false;
};

/// Differential seed scheduling: prefers short seeds whose coverage is far from the others'.
///
/// It works in rounds, and a round is a cycle. Each pick is the best seed that has not had its turn, the
/// lowest id on ties, and new seeds join at once. Outside `classic`, favoured seeds go first, and a round
/// also ends with its budget of runs. The favoured then get new turns while the others keep their place, so
/// none starves.
class DifferentialScheduler final : public TabledSeedScheduler<DifferentialSeed> {
 public:
  static constexpr std::uint64_t kLeastRoundRuns = 65'536;

  explicit DifferentialScheduler(const DifferentialSettings& settings);

  [[nodiscard]] std::string name() const override;
  [[nodiscard]] std::vector<SchedulerStatistic> statistics() const override;

  void report_added(const SeedInfo& seed) override;
  void report_favoured(std::span<const SeedId> favoured) override;
  void report_stage(const StageReport& stage) override { round_.runs += stage.runs; }
  void report_visit(SeedId seed) override;
  SeedId select(Rng& rng) override;

  void save(StateWriter& out) const override;
  void load(StateReader& in) override;

 private:
  struct Round {
    std::uint64_t budget = kLeastRoundRuns;
    std::uint64_t runs = 0;
    std::uint64_t visits = 0;
  };

  /// Seeds of this length or more do not compete.
  [[nodiscard]] double length_bound() const;
  /// Scores decide only between seeds of equal precedence.
  [[nodiscard]] int precedence(const DifferentialSeed& seed) const;
  [[nodiscard]] std::optional<SeedId> best_unmarked();
  void start_round(bool everyone);

  DifferentialSettings settings_;
  std::unique_ptr<DistanceScores> distances_;
  Round round_;
  std::size_t favoured_count_ = 0;
  std::uint64_t total_edges_ = 0;
};

}  // namespace beagle
