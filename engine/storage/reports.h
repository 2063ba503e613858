#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "engine/evaluation/evaluator.h"
#include "engine/options.h"
#include "engine/status.h"
#include "engine/storage/output_folder.h"
#include "schedulers/registry.h"

namespace beagle {

/// The text of fuzzer_stats: AFL's keys, AFL++'s spellings of them, Beagle's own and then `extra`.
[[nodiscard]] std::string fuzzer_stats_text(const Status& status, const CampaignOptions& options,
                                            const std::vector<SchedulerStatistic>& extra);

/// Writes the files that tell people and tools how a campaign is going.
class Reports {
 public:
  Reports(OutputFolder& folder, const CampaignOptions& options, const Schedulers& schedulers,
          Evaluator& evaluator);

  /// Rewrites fuzzer_stats; and, if they are due or this is the `last` time, the other files.
  void write(const Status& status, bool last);

 private:
  void write_plot_row(const Status& status);
  void write_bitmap(const Status& status);
  void write_best_distribution(const Status& status);

  OutputFolder& folder_;
  const CampaignOptions& options_;
  const Schedulers& schedulers_;
  const SeenCoverage& seen_;
  LogFile plot_;
  std::chrono::milliseconds next_plot_{0};
};

/// The papers' measurements over time: each operator's share and finds, and the lengths of the chosen seeds.
/// Rows are spaced by runs, ever more widely, so a second and a month both give a few hundred.
class Measurements {
 public:
  Measurements(const OutputFolder& folder, const Status& status);

  void note_selection(std::size_t length);
  [[nodiscard]] bool due(std::uint64_t runs) const { return runs >= next_runs_; }
  /// Ends the present interval.
  void write(const Status& status);

 private:
  struct Lengths {
    std::uint64_t count = 0;
    std::uint64_t sum = 0;
    std::size_t least = SIZE_MAX;
    std::size_t most = 0;
  };

  void begin_interval(const Status& status);

  LogFile history_;
  LogFile selections_;
  std::uint64_t next_runs_ = 0;
  /// At the start of the interval.
  std::uint64_t mutations_ = 0;
  std::vector<std::uint64_t> uses_;
  Lengths lengths_;
};

}  // namespace beagle
