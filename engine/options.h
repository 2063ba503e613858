#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/change/diff.h"
#include "engine/checking/options.h"
#include "engine/evaluation/options.h"
#include "engine/mutation/option_list.h"
#include "engine/parallel/options.h"
#include "engine/storage/seed_files.h"

namespace beagle {

/// What a campaign learns about the target and its inputs. --classic uses none of it; otherwise only tests
/// switch one off, to show what it deserves credit for.
struct Techniques {
  /// The input-to-state stage, and the operands and tokens that it gives havoc.
  bool comparisons = true;
  bool colourisation = true;
  /// The dictionary that afl-cc put in the program.
  bool program_tokens = true;
  bool checksums = true;
  bool lengths = true;
  /// The operators for text, and the fragments that one of them uses.
  bool text = true;
  bool fragments = true;
  /// The tactics of a stalled campaign.
  bool data_feedback = true;
  bool restarts = true;
  bool longer_inputs = true;
};

/// What the user asked of a campaign.
struct CampaignOptions : EvaluatorOptions {
  /// -i: a folder or one file. Empty for "-i -", which only resumes.
  std::optional<std::filesystem::path> seeds;
  /// If set, gives the seeds in place of that.
  std::function<std::vector<SeedFile>()> read_seeds;
  /// For a corpus of thousands: a seed is left out unless it adds coverage, and needs no fresh process to
  /// join.
  bool sift_seeds = false;
  /// False where the observer keeps the finds, and the folder is thrown away.
  bool stores_queue = true;
  /// The instance's own folder, which holds queue/. Made if missing; a campaign in it is resumed.
  std::filesystem::path output;
  /// --fresh: move an existing campaign aside instead of resuming it.
  bool fresh = false;
  SyncOptions sync;
  CheckingOptions checking;
  /// Where and how the checking builds are made.
  Workshop workshop;
  /// How long to wait for another fuzzer to let go of the folder.
  std::chrono::seconds lock_patience{0};
  /// The least time between two saves of the state and of fuzzer_stats.
  std::chrono::seconds checkpoint_interval{1};
  /// -x, as typed: a file, FILE@LEVEL or a folder.
  std::vector<std::string> dictionaries;

  /// --option-list.
  OptionList option_list;

  /// --diff.
  std::optional<ChangedLines> diff;

  /// -V and -E. Both count from this start, not from the start of a resumed campaign.
  std::optional<std::chrono::seconds> max_time;
  std::optional<std::uint64_t> max_runs;
  /// What is left to do at -V gets only a few seconds, and then waits for a resume or afl-triage.
  bool is_punctual = false;
  /// AFL_BENCH_UNTIL_CRASH.
  bool stop_at_first_crash = false;
  /// -s. Empty draws one, or continues a resumed campaign's generator.
  std::optional<std::uint64_t> random_seed;

  /// --classic: AFL 2.54b's operators, stages and constants.
  bool classic = false;
  Techniques techniques;
  /// Off under AFL_DISABLE_TRIM.
  bool trim = true;

  /// Of the workers of -j, one gives advice about the target for all.
  bool advises = true;
  /// Which of them this is. It decides which tactic it prefers in a stall.
  std::size_t worker = 0;
  /// -B: a fuzz_bitmap whose coverage counts as seen.
  std::optional<std::filesystem::path> bitmap;
  /// AFL_EXIT_ON_SEED_ISSUES: a seed that crashes or times out is an error.
  bool strict_seeds = false;
  /// AFL_SHUFFLE_QUEUE.
  bool shuffle_seeds = false;

  /// AFL_CUSTOM_MUTATOR_ONLY: if there is a custom mutator, use no other.
  bool custom_mutators_only = false;

  /// For fuzzer_stats: -T (by default the target's name), this program's version and its own command line.
  std::string banner;
  std::string version;
  std::string command_line;
};

}  // namespace beagle
