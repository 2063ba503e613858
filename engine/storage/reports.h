#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "engine/clock.h"
#include "engine/coverage/seen_coverage.h"
#include "engine/options.h"
#include "engine/statistics.h"
#include "engine/storage/output_folder.h"
#include "schedulers/registry.h"

namespace beagle {

/// The text of fuzzer_stats: AFL's keys, AFL++'s spellings of them, Beagle's own and then `extra`.
[[nodiscard]] std::string fuzzer_stats_text(const Statistics& statistics, const CampaignOptions& options,
                                            const std::vector<SchedulerStatistic>& extra);

/// Writes the files that tell people and tools how a campaign is going.
class Reports {
 public:
  Reports(OutputFolder& folder, const CampaignOptions& options, const Statistics& statistics,
          const Schedulers& schedulers, const SeenCoverage& seen);

  /// Rewrites fuzzer_stats; and, if they are due or this is the `last` time, the other files.
  void write(bool last);

 private:
  void write_plot_row();
  void write_bitmap();
  void write_best_distribution();

  OutputFolder& folder_;
  const CampaignOptions& options_;
  const Statistics& statistics_;
  const Schedulers& schedulers_;
  const SeenCoverage& seen_;
  LogFile plot_;
  std::chrono::milliseconds next_plot_{0};
};

/// The papers' measurements over time: each operator's share and finds, and the lengths of the chosen seeds.
/// Rows are spaced by runs, ever more widely, so a second and a month both give a few hundred.
class Measurements {
 public:
  Measurements(const OutputFolder& folder, const Statistics& statistics, const CampaignClock& clock);

  void note_selection(std::size_t length);
  void write_if_due();
  /// Ends the present interval.
  void write();

 private:
  struct Lengths {
    std::uint64_t count = 0;
    std::uint64_t sum = 0;
    std::size_t least = SIZE_MAX;
    std::size_t most = 0;
  };

  void begin_interval();

  const Statistics& statistics_;
  const CampaignClock& clock_;
  LogFile history_;
  LogFile selections_;
  std::uint64_t next_runs_ = 0;
  /// At the start of the interval.
  std::uint64_t mutations_ = 0;
  std::vector<std::uint64_t> uses_;
  Lengths lengths_;
};

}  // namespace beagle
