#pragma once

#include <cstdint>
#include <limits>
#include <optional>

#include "base/rng.h"
#include "schedulers/queue_observer.h"

namespace beagle {

/// -d, the default, and -D.
enum class Deterministic : std::uint8_t { kNone, kBounded, kAll };

struct VisitRequest {
  SeedId seed = 0;
  /// SeedScheduler::cycle().
  std::uint64_t cycle = 1;
  /// The seed has had its deterministic stages.
  bool deterministic_done = false;
  /// MutationScheduler::stage_shares().
  std::optional<StageShares> shares{};
};

/// What to spend on one visit, in runs. All zero ends the visit after trimming.
struct VisitPlan {
  static constexpr std::uint64_t kUnlimited = std::numeric_limits<std::uint64_t>::max();

  /// The most that the deterministic stages may take; 0 if they are not due.
  std::uint64_t deterministic_runs = 0;
  std::uint32_t havoc_runs = 0;
  /// 0 while splicing is off. Failed attempts count.
  std::uint32_t splice_attempts = 0;
  /// Havoc runs on each spliced input.
  std::uint32_t splice_runs = 0;
  /// In the havoc stage and in each splice attempt, the first this many finds each double its runs.
  std::uint32_t doublings = 0;
};

/// Decides how much to mutate the chosen seed, and in which stages.
class EnergyScheduler : public QueueObserver {
 public:
  /// Once, before anything else.
  virtual void init(Rng& /*rng*/) {}

  [[nodiscard]] virtual VisitPlan select(const VisitRequest& visit, Rng& rng) = 0;

  /// When two seeds compete for an edge of the favoured set, the lower rank wins, and cost times length
  /// decides only between equal ranks. Needs a seed that has been reported.
  [[nodiscard]] virtual std::uint64_t champion_rank(SeedId /*seed*/) const { return 0; }
};

}  // namespace beagle
