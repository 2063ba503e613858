#pragma once

#include <cstdint>

namespace beagle {

/// Where the default campaign departs from AFL 2.54b, whose values were chosen for a fork per run.
struct Tuning {
  /// Runs of each seed, and of a find whose coverage varies.
  std::uint32_t calibration_runs = 4;
  /// Runs in all of an input whose calibration runs disagree.
  std::uint32_t variable_calibration_runs = 12;
  /// Calibrate a find even if a fresh process repeats its coverage exactly.
  bool calibrate_every_find = false;
  /// Trimming stops at blocks of this fraction of the input.
  std::uint32_t trim_finest_fraction = 128;
  /// The same, while the campaign's trimming has removed next to nothing.
  std::uint32_t futile_trim_fraction = 32;
  /// Look for finds and crashes among the trimming runs.
  bool judge_trimming = true;
  /// AFL's 17 operators, its stacks of 2 to 128 and its block lengths.
  bool classic_havoc = false;
  /// Spend a bounded deterministic stage only on the bytes that a survey picks.
  bool survey_bytes = true;
  /// Take the time that an entry's mutants spend timing out from its later visits, and give the
  /// confirmation of hangs a bounded share of the campaign.
  bool ration_timeouts = true;
  /// Rebuild the favoured set only once enough runs have passed to pay for it.
  bool ration_favoured_set = true;
  /// Heed libFuzzer's extra counters and the depth of the stack, in a program that has them.
  bool extra_features = true;
};

inline constexpr Tuning kClassicTuning{.calibration_runs = 8,
                                       .variable_calibration_runs = 40,
                                       .calibrate_every_find = true,
                                       .trim_finest_fraction = 1024,
                                       .futile_trim_fraction = 1024,
                                       .judge_trimming = false,
                                       .classic_havoc = true,
                                       .survey_bytes = false,
                                       .ration_timeouts = false,
                                       .ration_favoured_set = false,
                                       .extra_features = false};

}  // namespace beagle
