#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/execution/executor.h"
#include "engine/execution/sanitizers/sanitizers.h"

namespace beagle {

/// What one operation, such as "flip1", has done.
struct Yield {
  std::string name;
  /// Its runs count towards STAGE_runs in fuzzer_stats. Not saved.
  std::string stage;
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

/// A campaign at one moment, for screens and files. Each part of the campaign fills in its own figures, and
/// nothing is decided by them. Counters cover its whole life, across resumes. Dates are Unix seconds, 0 for
/// never.
struct Status {
  std::string banner, mutation_scheduler, seed_scheduler, energy_scheduler;
  ExecMode exec_mode = ExecMode::kFork;
  std::uint64_t random_seed = 0;
  std::chrono::milliseconds timeout{0};
  /// How many workers these are the totals of; 0 for a campaign of one process.
  std::uint32_t workers = 0;

  /// When this process started, and now.
  std::int64_t start_time = 0, now = 0;
  std::int64_t last_find = 0, last_crash = 0, last_hang = 0;
  /// Time spent fuzzing, and the part of it spent on other fuzzers' finds.
  std::chrono::milliseconds run_time{0}, sync_time{0};

  /// Runs that the target really made.
  std::uint64_t runs = 0, runs_since_crash = 0;
  /// Since this start: the runs of mutants, and the longest that a timeout was given to end.
  std::uint64_t mutant_runs = 0;
  std::chrono::milliseconds slowest_run{0};
  /// As in RewindLosses.
  std::uint64_t abandoned_runs = 0, trapped_calls = 0;
  /// The mean since this process started, and over the last second or two.
  double runs_per_second = 0, recent_runs_per_second = 0;
  std::uint64_t cycles_done = 0, cycles_without_finds = 0;
  /// 0 unless the campaign has stalled; then the runs since its last new edge.
  std::uint64_t stalled_runs = 0;

  /// The entry being visited, and the operation under way.
  std::uint32_t current_entry = 0;
  std::string operation;
  std::vector<Yield> yields;
  std::vector<OperatorUse> operators;
  /// Havoc operators applied, over all runs; and the queue entries that stacks of them found.
  std::uint64_t mutations = 0, stacked_finds = 0;
  /// Visits to queue entries, and the sum of those entries' lengths.
  std::uint64_t selections = 0, selected_bytes = 0;
  std::uint64_t bytes_before_trim = 0, bytes_trimmed = 0;

  /// Entries; those that fuzzing found, and those that came from other fuzzers. The rest are seeds.
  std::uint32_t corpus_count = 0, corpus_found = 0, corpus_imported = 0;
  std::uint32_t corpus_favoured = 0, corpus_variable = 0, max_depth = 0;
  /// Entries never fuzzed, and the favoured among them.
  std::uint32_t pending = 0, pending_favoured = 0;
  std::uint32_t auto_tokens = 0;
  /// The comparisons that test a checksum, and are being fuzzed past.
  std::uint32_t checksums = 0;
  /// Under --fuzz-options.
  std::uint32_t options_learnt = 0;
  /// For kLearntOptionsFile; null until they are learnt.
  std::shared_ptr<const std::string> option_list;
  std::uint32_t edges_total = 0, edges_found = 0, edges_unstable = 0;

  /// Every run that crashed or timed out, and the files in crashes/, hangs/ and timeouts/.
  std::uint64_t total_crashes = 0, total_timeouts = 0;
  std::uint32_t saved_crashes = 0, saved_hangs = 0, waiting_timeouts = 0;
  /// Crashes kept apart because the input alone does not crash a fresh process; and those of them that a
  /// saved sequence of inputs does replay.
  std::uint32_t unconfirmed_crashes = 0, sequence_crashes = 0;

  /// The runs that checking builds made, which are not among `runs`: all of them, and those with each
  /// sanitizer.
  std::uint64_t checked_runs = 0, address_runs = 0, undefined_runs = 0, memory_runs = 0, thread_runs = 0;
  /// The files in checked/, and the queue entries that some checking build has yet to run.
  std::uint32_t saved_checked = 0, unchecked_entries = 0;
  /// The checking build that is being made, as "memory, 3 of 40". Empty if none is.
  std::string building;
  /// The run time and the runs when the last checking build of this start was ready; 0 until then.
  std::chrono::milliseconds checking_ready_time{0};
  std::uint64_t checking_ready_runs = 0;

  /// In percent.
  [[nodiscard]] double map_density() const {
    return edges_total == 0 ? 0 : 100.0 * edges_found / edges_total;
  }
  [[nodiscard]] double stability() const {
    return edges_found == 0 ? 100 : 100 - 100.0 * edges_unstable / edges_found;
  }
  [[nodiscard]] Yield yield_of(std::string_view name) const {
    const auto found = std::ranges::find(yields, name, &Yield::name);
    return found == yields.end() ? Yield{} : *found;
  }
};

/// The sanitizers whose runs a campaign counts. Leaks are looked for by triage.
inline constexpr std::pair<Sanitizer, std::uint64_t Status::*> kRunsBySanitizer[] = {
    {Sanitizer::kAddress, &Status::address_runs},
    {Sanitizer::kUndefined, &Status::undefined_runs},
    {Sanitizer::kMemory, &Status::memory_runs},
    {Sanitizer::kThread, &Status::thread_runs}};

/// How the workers of -j make one figure. Each holds nearly the same queue, so for that the one that has come
/// furthest speaks.
enum class Total { kFurthest, kSum, kMost, kLeast };

/// The one list of Status's plain fields: calls `visit(member, keys in fuzzer_stats, total)` for each. Those
/// that survive a resume come first, in the order of the state file, which must never change.
inline constexpr int kSavedFields = 18;
void for_each_field(auto visit) {
  using enum Total;
  visit(&Status::random_seed, "random_seed", kFurthest);
  visit(&Status::runs, "execs_done", kSum);
  visit(&Status::runs_since_crash, "execs_since_crash", kLeast);
  visit(&Status::cycles_done, "cycles_done", kFurthest);
  visit(&Status::cycles_without_finds, "cycles_wo_finds", kLeast);
  visit(&Status::mutations, "mutations_done", kSum);
  visit(&Status::stacked_finds, "", kSum);
  visit(&Status::selections, "", kSum);
  visit(&Status::selected_bytes, "", kSum);
  visit(&Status::bytes_before_trim, "", kSum);
  visit(&Status::bytes_trimmed, "", kSum);
  visit(&Status::total_crashes, "total_crashes", kSum);
  visit(&Status::total_timeouts, "total_tmouts", kSum);
  visit(&Status::last_find, "last_path last_find", kMost);
  visit(&Status::last_crash, "last_crash", kMost);
  visit(&Status::last_hang, "last_hang", kMost);
  visit(&Status::run_time, "run_time_ms", kMost);
  visit(&Status::timeout, "exec_timeout", kFurthest);

  visit(&Status::start_time, "", kFurthest);
  visit(&Status::now, "", kMost);
  visit(&Status::sync_time, "sync_time_ms", kSum);
  visit(&Status::runs_per_second, "execs_per_sec", kSum);
  visit(&Status::recent_runs_per_second, "execs_ps_last_min", kSum);
  visit(&Status::abandoned_runs, "abandoned_runs", kSum);
  visit(&Status::trapped_calls, "trapped_calls", kSum);
  visit(&Status::current_entry, "cur_path cur_item", kFurthest);
  visit(&Status::operation, "", kFurthest);
  visit(&Status::corpus_count, "paths_total corpus_count", kFurthest);
  visit(&Status::corpus_found, "paths_found corpus_found", kFurthest);
  visit(&Status::corpus_imported, "paths_imported corpus_imported", kFurthest);
  visit(&Status::corpus_favoured, "paths_favored corpus_favored", kFurthest);
  visit(&Status::corpus_variable, "variable_paths corpus_variable", kFurthest);
  visit(&Status::max_depth, "max_depth", kMost);
  visit(&Status::pending, "pending_total", kFurthest);
  visit(&Status::pending_favoured, "pending_favs", kFurthest);
  visit(&Status::auto_tokens, "auto_dict_entries", kFurthest);
  visit(&Status::checksums, "checksums", kMost);
  visit(&Status::options_learnt, "options_learnt", kMost);
  visit(&Status::stalled_runs, "stalled_execs", kLeast);
  visit(&Status::edges_total, "total_edges", kFurthest);
  visit(&Status::edges_found, "edges_found", kFurthest);
  visit(&Status::edges_unstable, "var_byte_count", kFurthest);
  visit(&Status::saved_crashes, "unique_crashes saved_crashes", kSum);
  visit(&Status::saved_hangs, "unique_hangs saved_hangs", kSum);
  visit(&Status::waiting_timeouts, "waiting_tmouts", kSum);
  visit(&Status::unconfirmed_crashes, "unconfirmed_crashes", kSum);
  visit(&Status::sequence_crashes, "sequence_crashes", kSum);
  visit(&Status::checked_runs, "checked_execs", kSum);
  visit(&Status::address_runs, "checked_address", kSum);
  visit(&Status::undefined_runs, "checked_undefined", kSum);
  visit(&Status::memory_runs, "checked_memory", kSum);
  visit(&Status::thread_runs, "checked_thread", kSum);
  visit(&Status::saved_checked, "saved_checked", kSum);
  visit(&Status::unchecked_entries, "unchecked_entries", kMost);
  visit(&Status::building, "", kMost);
  visit(&Status::checking_ready_time, "checking_ready_ms", kMost);
  visit(&Status::checking_ready_runs, "checking_ready_execs", kSum);
  visit(&Status::exec_mode, "exec_mode", kFurthest);
  visit(&Status::banner, "afl_banner", kFurthest);
  visit(&Status::mutation_scheduler, "mutation_scheduler", kFurthest);
  visit(&Status::seed_scheduler, "seed_scheduler", kFurthest);
  visit(&Status::energy_scheduler, "energy_scheduler", kFurthest);
}

}  // namespace beagle
