#pragma once

// libFuzzer's command line, which a harness's driver and the engine inside it both read; and what those two
// say to each other. docs/libfuzzer.md is the manual. Functions are static so that a target can never swap in
// an instrumented copy.

#include <cerrno>
#include <cstdlib>
#include <cstring>

/// In a program that was linked with libBeagleFuzzer.a, with its NUL. Given no file, that one fuzzes.
#define BEAGLE_LIBFUZZER_SIGNATURE "##SIG_BEAGLE_REPLACES_LIBFUZZER##"

namespace beagle::wire::libfuzzer {

/// Tells a driver who has started it. Its arguments are the user's in every case.
inline constexpr const char* kVariable = "__BEAGLE_HARNESS";
/// Triage: replay, and let every fault end the process in its own way.
inline constexpr const char* kForTriage = "triage";
/// The engine: heed the limits among the flags.
inline constexpr const char* kForFuzzing = "fuzz";
/// The engine, followed by a file or folder: replay that, and report as libFuzzer does.
inline constexpr const char* kForReport = "report:";
/// The same for an input that is known to exceed -timeout, so that the report need not wait again.
inline constexpr const char* kForHang = "hang:";

inline constexpr int kOutOfMemoryStatus = 71;
inline constexpr int kInterruptedStatus = 72;

/// Ends the driver's report of a leak, even if the sanitizer's own part goes to a file.
inline constexpr const char* kLeakAdvice = "INFO: to ignore leaks on libFuzzer side use -detect_leaks=0.";

struct Flags {
  long runs = -1, max_total_time = 0, seed = 0, max_len = 0, only_ascii = 0, keep_seed = 0, reload = 1;
  long merge = 0, minimize_crash = 0, cleanse_crash = 0, help = 0;
  long fork = 0, jobs = 0, workers = 0, ignore_crashes = 0, ignore_timeouts = 1, ignore_ooms = 1;
  long verbosity = 1, print_final_stats = 0, create_missing_dirs = 0, ignore_remaining_args = 0;
  long timeout = 1200, rss_limit_mb = 2048, malloc_limit_mb = 0, detect_leaks = 1, close_fd_mask = 0;
  long error_exitcode = 77, timeout_exitcode = 70;
  const char *dict = "", *seed_inputs = "", *stop_file = "", *artifact_prefix = "", *exact_artifact_path = "";
};

struct Flag {
  const char* name;
  /// It makes no sense in a replay, and so asks a harness of afl-cc's to fuzz.
  bool fuzzes;
  const char* help;
  /// One of the two.
  long Flags::*number;
  const char* Flags::*text = nullptr;
};

inline constexpr Flag kFlags[] = {
    {"runs", true, "Stop after this many runs, or with -1 never. For files: run each so often.",
     &Flags::runs},
    {"max_total_time", true, "Stop after this many seconds, or with 0 never.", &Flags::max_total_time},
    {"stop_file", true, "Stop once this file exists.", nullptr, &Flags::stop_file},
    {"seed", true, "The random seed, or 0 to draw one.", &Flags::seed},
    {"dict", true, "A dictionary.", nullptr, &Flags::dict},
    {"max_len", true, "The longest input. 0: the longest seed, and at least 4096 bytes.", &Flags::max_len},
    {"only_ascii", true, "1: make only printable ASCII and white space.", &Flags::only_ascii},
    {"seed_inputs", true, "More seeds: files with commas between, or @FILE for such a list.", nullptr,
     &Flags::seed_inputs},
    {"keep_seed", true, "1: also fuzz the seeds that add no coverage.", &Flags::keep_seed},
    {"reload", true, "0: do not take up what others put in the first folder.", &Flags::reload},
    {"artifact_prefix", true, "Goes before the name of a failing input's file.", nullptr,
     &Flags::artifact_prefix},
    {"exact_artifact_path", true, "That file's whole name.", nullptr, &Flags::exact_artifact_path},
    {"create_missing_dirs", true, "1: make the first folder, and the one for such files.",
     &Flags::create_missing_dirs},
    {"merge", true, "1: add to the first folder what brings it new coverage from the others.", &Flags::merge},
    {"set_cover_merge", true, "The same.", &Flags::merge},
    {"minimize_crash", true, "1: shrink a failing input, within -runs and -max_total_time.",
     &Flags::minimize_crash},
    {"cleanse_crash", true, "1: blank the bytes that a failing input does not need.", &Flags::cleanse_crash},
    {"fork", true, "Fuzz in this many processes, which can go on after a fault.", &Flags::fork},
    {"ignore_crashes", true, "1: under -fork, go on after a crash or a leak.", &Flags::ignore_crashes},
    {"ignore_timeouts", true, "1: under -fork, go on after a timeout.", &Flags::ignore_timeouts},
    {"ignore_ooms", true, "1: under -fork, go on after running out of memory.", &Flags::ignore_ooms},
    {"jobs", true, "Fuzz this many times, with the output in fuzz-N.log.", &Flags::jobs},
    {"workers", true, "Run this many jobs at once. 0: one for every two cores.", &Flags::workers},
    {"verbosity", true, "0: print no line for each find.", &Flags::verbosity},
    {"print_final_stats", true, "1: print statistics at the end.", &Flags::print_final_stats},
    {"timeout", false, "A run that takes this many seconds is a fault. 0: none is.", &Flags::timeout},
    {"rss_limit_mb", false, "So is a run that uses this much memory. 0: none is.", &Flags::rss_limit_mb},
    {"malloc_limit_mb", false, "So is one allocation this large, under a sanitizer. 0: -rss_limit_mb.",
     &Flags::malloc_limit_mb},
    {"detect_leaks", false, "1: so is a leak, under LeakSanitizer.", &Flags::detect_leaks},
    {"error_exitcode", false, "The exit status after a fault that no sanitizer ends.",
     &Flags::error_exitcode},
    {"timeout_exitcode", false, "The exit status after a timeout.", &Flags::timeout_exitcode},
    {"close_fd_mask", false, "Silence the target's stdout (1), stderr (2) or both (3).",
     &Flags::close_fd_mask},
    {"ignore_remaining_args", false, "1: what follows is for the harness.", &Flags::ignore_remaining_args},
    {"help", true, "1: print this.", &Flags::help},
};

/// libFuzzer's other flags, which steer or show its own algorithms. Each has a space on both sides.
inline constexpr const char* kIgnoredFlags =
    " analyze_dict collect_data_flow cross_over cross_over_uniform_dist data_flow_trace dump_coverage "
    "entropic"
    " entropic_feature_frequency_threshold entropic_number_of_rarest_features entropic_scale_per_exec_time"
    " exit_on_item exit_on_src_pos features_dir focus_function fork_corpus_groups handle_abrt handle_bus"
    " handle_fpe handle_ill handle_int handle_segv handle_term handle_trap handle_usr1 handle_usr2"
    " handle_winexcept handle_xfsz len_control merge_control_file mutate_depth mutation_graph_file "
    "prefer_small"
    " print_corpus_stats print_coverage print_full_coverage print_funcs print_pcs purge_allocator_interval"
    " reduce_depth reduce_inputs report_slow_units shrink shuffle trace_malloc use_clang_coverage use_cmp"
    " use_counters use_memmem use_value_profile ";

enum class Word {
  /// A file, a folder, or "-".
  kInput,
  /// It starts with "--", or follows -ignore_remaining_args=1.
  kForHarness,
  kLimit,
  kFuzzingFlag,
  kIgnoredFlag,
  kUnknownFlag,
  kBadNumber,
};

static inline bool is_ignored(const char* name, std::size_t length) {
  for (const char* space = kIgnoredFlags; space[1] != '\0'; space = std::strchr(space + 1, ' ')) {
    if (std::strncmp(space + 1, name, length) == 0 && space[1 + length] == ' ') return true;
  }
  return false;
}

/// Takes the next word of a command line. `flags` may then point into it.
static inline Word read_word(const char* word, Flags& flags) {
  if (flags.ignore_remaining_args != 0 || std::strncmp(word, "--", 2) == 0) return Word::kForHarness;
  if (word[0] != '-' || word[1] == '\0') return Word::kInput;
  const char* const name = word + 1;
  const std::size_t length = std::strcspn(name, "= ");
  if (name[length] != '=') return Word::kUnknownFlag;
  const char* const value = name + length + 1;
  for (const Flag& flag : kFlags) {
    if (std::strncmp(flag.name, name, length) != 0 || flag.name[length] != '\0') continue;
    if (flag.text != nullptr) {
      flags.*flag.text = value;
    } else {
      char* end = nullptr;
      errno = 0;
      flags.*flag.number = std::strtol(value, &end, 10);
      if (end == value || *end != '\0' || errno != 0) return Word::kBadNumber;
    }
    return flag.fuzzes ? Word::kFuzzingFlag : Word::kLimit;
  }
  return is_ignored(name, length) ? Word::kIgnoredFlag : Word::kUnknownFlag;
}

}  // namespace beagle::wire::libfuzzer
