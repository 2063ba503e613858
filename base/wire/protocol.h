#pragma once

// What the fuzzer and the runtime say to each other. docs/execution.md tells the story; changing a layout or
// a word here needs a new number in the signature.

#include <cstdint>

#include "base/wire/comparisons.h"
#include "base/wire/features.h"
#include "base/wire/limits.h"
#include "base/wire/module.h"
#include "base/wire/rewind_report.h"

namespace beagle::wire {

/// In every program that holds the runtime, and first in Setup.
#define BEAGLE_RUNTIME_SIGNATURE "##SIG_BEAGLE_RUNTIME_1##"

/// Set in a target's environment when the descriptors below are open.
#define BEAGLE_FUZZER_VARIABLE "__BEAGLE_FUZZER"

/// Orders and the seen-coverage map, which the target can only read; Report and Coverage, which it writes.
inline constexpr int kOrdersFd = 192;
inline constexpr int kSeenFd = 193;
inline constexpr int kReportFd = 194;
inline constexpr int kCoverageFd = 195;
/// The input's file, open for writing, for a persistent looper that has given up the right to open it.
inline constexpr int kInputWriterFd = 191;

/// A fork server reads a word, forks, and writes the child's process id and later its wait status.
struct ServerFds {
  int control;
  int status;
};
/// Its children run one input each. These are AFL's numbers.
inline constexpr ServerFds kFreshServer{198, 199};
/// Its children are loopers, which run batches and talk on the same two pipes.
inline constexpr ServerFds kLooperServer{196, 197};

/// To a looper: carry out Orders::request. A server that reads this in a dead looper's place ignores it.
inline constexpr std::uint32_t kStart = 0xbea61e01;
/// From a looper: it has stopped at Report::finished. No wait status looks like either word.
inline constexpr std::uint32_t kPaused = 0xbea61e02;
/// The same, from a looper that will now exit.
inline constexpr std::uint32_t kRetiring = 0xbea61e03;
/// From a looper whose mutator has called LLVMFuzzerMutate(): mutate Report::plain into Orders::plain, and
/// say kStart.
inline constexpr std::uint32_t kWantsMutation = 0xbea61e04;

/// The fresh server's first word is kHello plus any of the traits.
inline constexpr std::uint32_t kHello = 0xbea61f00;
/// Threads were running at the fork point, and a child would lack them.
inline constexpr std::uint32_t kHasThreads = 1;
inline constexpr std::uint32_t kHasMutator = 2;
inline constexpr std::uint32_t kCanRewind = 4;
inline constexpr std::uint32_t kTraits = 0xff;

/// Report::habits, which a runtime sets when it gets to its fork point. An older one sets none.
/// It heeds Task::kServe and Orders::spawning_looper.
inline constexpr std::uint32_t kAdaptable = 1;
/// It takes its input from memory, and not from the file.
inline constexpr std::uint32_t kSharesInput = 2;
inline constexpr std::uint32_t kHasCrossOver = 4;
/// Its standard input is a pipe or a socket, which the first child would empty for all.
inline constexpr std::uint32_t kStdinIsPipe = 8;
/// Set at any time: a dlopen() that asked for lazy binding has failed on an undefined symbol.
inline constexpr std::uint32_t kNeedsLazyBinding = 16;
/// Besides kHasCrossOver: it heeds Task::kCrossOver.
inline constexpr std::uint32_t kCrossesOver = 32;
/// It counts in its own memory, so a run that is to be killed should first get SIGXCPU, and time to copy
/// them.
inline constexpr std::uint32_t kCountsPrivately = 64;
/// It heeds Task::kLogComparisons.
inline constexpr std::uint32_t kLogsInPlace = 128;
/// It heeds Orders::scoring; and some of its code is too old to count edges meanwhile.
inline constexpr std::uint32_t kCanScore = 256;
inline constexpr std::uint32_t kHasOldTwins = 512;
/// Set at any time: a rewinding looper has made threads take turns. Their order may not be a fresh process's.
inline constexpr std::uint32_t kTakesTurns = 1024;
/// It heeds Orders::takes_options and Orders::scratch_folder.
inline constexpr std::uint32_t kKnowsSandbox = 2048;
/// Set at any time: a rewound run has written or removed a file other than its input.
inline constexpr std::uint32_t kChangesFiles = 4096;

enum class ForkPoint : std::uint8_t { kNone, kBeforeMain, kDeferred };
enum class LooperKind : std::uint8_t { kNone, kRewind, kPersistent };

inline constexpr std::uint32_t kMaxPath = 4096;

/// Fixed for a target's life.
struct Setup {
  char signature[sizeof BEAGLE_RUNTIME_SIGNATURE];
  ForkPoint fork_point;
  LooperKind looper;
  /// The file at input_path is also the target's standard input.
  bool input_on_stdin;
  /// An exit code that counts as a crash, or -1.
  std::int32_t crash_exit_code;
  char input_path[kMaxPath];
};

enum class Task : std::uint8_t {
  kTestNovelty,
  kHashPaths,
  kTrace,
  kMutate,
  /// For a persistent looper with kAdaptable: be the server of all further loopers, so that they start with
  /// what this one has set up. It answers kPaused, or exits if it has threads.
  kServe,
  /// As kMutate, with LLVMFuzzerCustomCrossOver and Orders::partner.
  kCrossOver,
  /// For a persistent looper with kLogsInPlace: as kTestNovelty, and fill Report::comparisons.
  kLogComparisons,
};

/// A looper's task for the inputs from `first` up to `end`.
struct Request {
  Task task;
  std::uint32_t first;
  std::uint32_t end;
  std::uint32_t mutation_seed;
  std::uint32_t max_mutant_size;
};

inline constexpr std::uint32_t kMaxBatchBytes = 2 * kMaxInputSize;

struct SharedInput {
  std::uint32_t size;
  std::uint8_t bytes[kMaxInputSize];
};

struct Orders {
  Setup setup;
  Request request;
  /// A fresh process should fill Report::stack if it crashes.
  bool record_stack;
  /// A fresh process should fill Report::comparisons.
  bool log_comparisons;
  /// A fresh process's input, which is also in the file.
  std::uint32_t fresh_size;
  /// Input n is inputs[offsets[n]] up to inputs[offsets[n + 1]].
  std::uint32_t offsets[kMaxBatchInputs + 1];
  std::uint8_t inputs[kMaxBatchBytes];
  std::uint8_t fresh_input[kMaxInputSize];
  /// With ForkPoint::kNone: the process that is starting is a persistent looper.
  bool spawning_looper;
  /// The input's file has mode 0644, and not 0600.
  bool input_is_public;
  /// A process that starts now should set wire::kCells and wire::kScores. It is several times slower.
  bool scoring;
  /// Every module's Module::forced. It may change between any two runs.
  std::uint32_t forced[kForcedSlots];
  SharedInput partner, plain;
  /// Inputs may have heads, and main() is to get their words. See base/wire/options.h.
  bool takes_options;
  /// Unless empty, a folder that a rewinding looper empties after each run that has changed files.
  char scratch_folder[kMaxPath];
  /// What a program does to files before it reads its input is done once, and does not end the prefix.
  bool shares_start_up;
  /// Rewound runs may skip what base/wire/output.h describes. It may change between any two batches.
  bool skips_output;
};

enum class Ending : std::uint8_t {
  kReturned,
  kCrashed,
  /// The run needs a real process. It is the last before the looper pauses.
  kGaveUp,
};

struct RunRecord {
  Ending ending;
  std::uint8_t signal;
  std::uint8_t novel;
  std::uint8_t traced;
  std::uint32_t path_hash;
  /// A slice of Report::hits, with any extra features last; or after Task::kMutate of Report::mutants.
  /// Without a trace, Task::kHashPaths puts the edge_set_hash() in `start`; the first release leaves it 0.
  std::uint32_t start;
  std::uint32_t size;
  std::uint64_t cost;
};

/// Where a module's counters lie in the map, so that every process puts them in the same place.
struct ModuleSlot {
  std::uint64_t key;
  /// Where the counters end; 0 until the process that claimed the slot has said.
  std::uint32_t end;
};

struct StackFrame {
  /// As in the file's symbol table. Below the top frame it is a return address.
  std::uint64_t address;
  std::uint8_t instrumented;
  /// Empty for the program itself.
  char library[247];
};

/// Ties a stretch of the map to a unit of base/wire/source_map.h.
struct ModuleRecord {
  std::uint64_t id;
  std::uint32_t first_edge;
};

inline constexpr std::uint32_t kMaxLibraries = 256;
inline constexpr std::uint32_t kMaxModules = 1U << 17;
inline constexpr std::uint32_t kMaxStackFrames = 48;
/// A looper pauses once it has written this many hits, so that one more trace always fits.
inline constexpr std::uint32_t kHitBudget = 1U << 18;
/// Report::obstacle when no system call is to blame.
inline constexpr std::int32_t kNoSystemCall = -1;

/// The target can scribble over all of this, so the fuzzer checks what it reads, and no flag is a bool.
struct Report {
  /// The index of the input that is running, or will run next.
  std::uint32_t finished;
  /// The system call that made the last run give up.
  std::int32_t obstacle;
  /// When the looper had its one-off start-up work behind it, on CLOCK_MONOTONIC; 0 until then.
  std::int64_t warm_at_ns;
  /// The edge count, with its complement in the upper half: see pack_edge_count().
  std::uint64_t edge_count;
  RunRecord records[kMaxBatchInputs];
  std::uint32_t stack_depth;
  StackFrame stack[kMaxStackFrames];
  ModuleSlot modules[kMaxModules];
  std::uint8_t mutants[kMaxBatchBytes];
  std::uint32_t hits[kHitBudget + kMaxEdges];
  /// The modules and the instrumented libraries, in the order in which they were first loaded.
  std::uint32_t module_count;
  std::uint32_t library_count;
  ModuleRecord module_records[kMaxModules];
  char libraries[kMaxLibraries][kMaxPath];
  ComparisonLog comparisons;
  std::uint32_t habits;
  /// How many loopers have carried out Task::kServe.
  std::uint32_t promotions;
  RewindReport rewind;
  /// See kWantsMutation. The result may have up to `plain_limit` bytes.
  std::uint32_t plain_limit;
  SharedInput plain;
  /// The edges of the modules that set marks. Unless those are all, the whole map is read.
  std::uint32_t marked_edges;
};

constexpr std::uint64_t pack_edge_count(std::uint32_t count) { return std::uint64_t{~count} << 32 | count; }

/// But for the marks, which only the runtime reads, it is all zero whenever no input is running.
struct Coverage {
  std::uint64_t ticks;
  /// How much of kFeatures the run has used.
  std::uint32_t feature_count;
  alignas(64) std::uint8_t counters[kMaxEdges];
  /// Modules start anywhere, so a mark stands for its own kEdgesPerMark counters and for the next as many.
  std::uint8_t marks[kMaxEdges / kEdgesPerMark];
  /// Those that stay set, since their functions may have been entered before the run began.
  std::uint8_t lasting_marks[kMaxEdges / kEdgesPerMark];
};

}  // namespace beagle::wire
