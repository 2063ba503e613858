#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "engine/execution/executor.h"

namespace beagle {

/// What a run was for.
enum class Stage : std::uint8_t {
  kCalibrate,
  kTrim,
  kColourise,
  kCompare,
  kFlip1,
  kFlip2,
  kFlip4,
  kFlip8,
  kFlip16,
  kFlip32,
  kArith8,
  kArith16,
  kArith32,
  kInt8,
  kInt16,
  kInt32,
  kUserOverwrite,
  kUserInsert,
  kAutoOverwrite,
  kHavoc,
  kSplice,
  kCustom,
  kSync,
};
inline constexpr std::size_t kStageCount = static_cast<std::size_t>(Stage::kSync) + 1;

/// The spelling after "op:" in file names.
[[nodiscard]] constexpr std::string_view name_of(Stage stage) {
  constexpr std::array<std::string_view, kStageCount> kNames = {
      "calibrate", "trim",   "colour", "compare", "flip1",   "flip2",  "flip4", "flip8",
      "flip16",    "flip32", "arith8", "arith16", "arith32", "int8",   "int16", "int32",
      "ext_UO",    "ext_UI", "ext_AO", "havoc",   "splice",  "custom", "sync"};
  return kNames[static_cast<std::size_t>(stage)];
}

struct StageYield {
  std::uint64_t runs = 0;
  /// Queue entries and saved crashes.
  std::uint64_t finds = 0;
};

/// One havoc operator's part in the campaign.
struct OperatorUse {
  std::string name;
  /// Times chosen.
  std::uint64_t uses = 0;
  /// Finds whose stack held it.
  std::uint64_t finds = 0;
  /// Its share, 0 to 1, of the choices made lately: the scheduler's present mix.
  double recent_share = 0;
};

/// A campaign at one moment. Counters cover its whole life, across resumes. Dates are Unix seconds, 0 for
/// never.
struct Statistics {
  std::string banner;
  ExecMode exec_mode = ExecMode::kFork;
  RewindLosses rewind_losses;
  std::string mutation_scheduler;
  std::string seed_scheduler;
  std::string energy_scheduler;
  std::uint64_t random_seed = 0;
  std::chrono::milliseconds timeout{0};
  /// How many workers these are the totals of; 0 for a campaign of one process.
  std::uint32_t workers = 0;

  /// When this process started, and now.
  std::int64_t start_time = 0;
  std::int64_t now = 0;
  std::int64_t last_find = 0;
  std::int64_t last_crash = 0;
  std::int64_t last_hang = 0;
  /// Time spent fuzzing, earlier starts included.
  std::chrono::milliseconds run_time{0};
  /// The part of it spent on looking for other fuzzers' finds, and on running them.
  std::chrono::nanoseconds sync_time{0};

  /// Runs that the target really made.
  std::uint64_t runs = 0;
  std::uint64_t runs_since_crash = 0;
  /// The mean since this process started, and over the last second or two.
  double runs_per_second = 0;
  double recent_runs_per_second = 0;
  std::uint64_t cycles_done = 0;
  std::uint64_t cycles_without_finds = 0;

  Stage stage = Stage::kCalibrate;
  /// Progress within the stage, in runs; the total is an estimate, or 0 if unknown.
  std::uint64_t stage_done = 0;
  std::uint64_t stage_total = 0;
  /// Indexed by Stage.
  std::array<StageYield, kStageCount> stages{};
  std::vector<OperatorUse> operators;
  /// Havoc operators applied, over all runs.
  std::uint64_t mutations = 0;
  /// Queue entries that stacks of them found.
  std::uint64_t stacked_finds = 0;
  /// Visits to queue entries, and the sum of those entries' lengths.
  std::uint64_t selections = 0;
  std::uint64_t selected_bytes = 0;
  std::uint64_t bytes_before_trim = 0;
  std::uint64_t bytes_trimmed = 0;

  std::uint32_t current_entry = 0;
  std::uint32_t current_entry_edges = 0;
  bool current_entry_favoured = false;
  std::uint32_t corpus_count = 0;
  /// Entries that fuzzing found, and those that came from other fuzzers. The rest are seeds.
  std::uint32_t corpus_found = 0;
  std::uint32_t corpus_imported = 0;
  std::uint32_t corpus_favoured = 0;
  /// Entries that brought a new edge, not only a new count.
  std::uint32_t corpus_with_new_edges = 0;
  std::uint32_t corpus_variable = 0;
  /// Entries never fuzzed, and the favoured among them.
  std::uint32_t pending = 0;
  std::uint32_t pending_favoured = 0;
  std::uint32_t max_depth = 0;
  std::uint32_t user_tokens = 0;
  std::uint32_t auto_tokens = 0;

  std::uint32_t edges_total = 0;
  std::uint32_t edges_found = 0;
  std::uint32_t edges_unstable = 0;

  /// Every run that crashed or timed out, and the distinct ones saved.
  std::uint64_t total_crashes = 0;
  std::uint64_t total_timeouts = 0;
  std::uint32_t saved_crashes = 0;
  std::uint32_t saved_hangs = 0;
  /// Timeouts in timeouts/, which have not had their longer run yet.
  std::uint32_t waiting_timeouts = 0;
  /// Crashes kept apart because the input alone does not crash a fresh process; and those of them that a
  /// saved sequence of inputs does replay.
  std::uint32_t unconfirmed_crashes = 0;
  std::uint32_t sequence_crashes = 0;

  /// In percent.
  [[nodiscard]] double map_density() const {
    return edges_total == 0 ? 0 : 100.0 * edges_found / edges_total;
  }
  [[nodiscard]] double stability() const {
    return edges_found == 0 ? 100 : 100 - 100.0 * edges_unstable / edges_found;
  }
};

}  // namespace beagle
