#pragma once

#include <cstdint>
#include <span>

#include "schedulers/scheduler.h"

namespace beagle {

/// A seed's place in the queue, from 0, and the same after a resume.
using SeedId = std::uint32_t;

/// A calibrated queue entry. The views are valid only during the call.
struct SeedInfo {
  SeedId id = 0;
  /// The indices of the edges that it hits, ascending.
  std::span<const std::uint32_t> edges{};
  std::uint32_t length = 0;
  /// 1 for an initial seed, otherwise its parent's plus 1.
  std::uint32_t depth = 1;
  /// A stand-in for its run time that is the same in every run.
  std::uint64_t cost = 0;
  std::uint32_t path_hash = 0;
  /// It was visited before this campaign was resumed.
  bool fuzzed = false;
  /// Another fuzzer found it.
  bool imported = false;
};

enum class StageKind : std::uint8_t { kTrim, kComparisons, kDeterministic, kCustom, kHavoc, kSplice };

/// What one stage of a visit did. Calibration, trimming and confirmation runs do not count.
struct StageReport {
  SeedId seed = 0;
  StageKind stage = StageKind::kHavoc;
  std::uint64_t runs = 0;
  /// New queue entries.
  std::uint32_t finds = 0;
  std::uint32_t unique_crashes = 0;
  /// Which of the runs, counted from 1, made the last find; 0 if none did.
  std::uint64_t last_find_run = 0;
  /// The finds that hit a new edge.
  std::uint32_t edge_finds = 0;
  std::uint64_t work = 0;
};

/// Of the work of these four stages together. They sum to 1.
struct StageShares {
  double comparisons = 0, deterministic = 0, havoc = 0, splice = 0;
};

/// The events that seed and energy schedulers both hear. One visit is: SeedScheduler::select(), perhaps
/// report_trimmed(), EnergyScheduler::select(), a report_stage() per stage that ran, then report_visit().
class QueueObserver : public Scheduler {
 public:
  /// Once per seed, in any order and at any time. A seed that failed calibration is left out.
  virtual void report_added(const SeedInfo& seed) = 0;
  virtual void report_trimmed(SeedId /*seed*/, std::uint32_t /*length*/, std::uint64_t /*cost*/) {}
  /// The whole favoured set, before a select() if it has changed.
  virtual void report_favoured(std::span<const SeedId> /*favoured*/) {}

  /// Whether to call report_paths(), which makes every run dearer. The answer never changes.
  [[nodiscard]] virtual bool wants_paths() const { return false; }
  /// The path hashes of a batch of runs mutated from `parent`, before that batch's finds are reported.
  virtual void report_paths(SeedId /*parent*/, std::span<const std::uint32_t> /*path_hashes*/) {}

  virtual void report_stage(const StageReport& /*stage*/) {}
  /// The same for runs that a stage made between visits, on its own budget.
  virtual void report_catch_up(const StageReport& /*stage*/) {}
  /// Ends every visit, also one that was abandoned or ran nothing.
  virtual void report_visit(SeedId /*seed*/) {}
};

}  // namespace beagle
