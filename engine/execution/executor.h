#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/execution/batch.h"
#include "engine/execution/comparison.h"
#include "engine/feedback/seen_coverage.h"

namespace beagle {

enum class ExecMode { kRewind, kPersistent, kFork, kSpawn };

/// The spelling in fuzzer_stats and on screen.
[[nodiscard]] constexpr std::string_view name_of(ExecMode mode) {
  constexpr std::string_view kNames[] = {"rewind", "persistent", "fork", "spawn"};
  return kNames[static_cast<int>(mode)];
}

/// The user's program and how to run it.
struct TargetOptions {
  /// As typed. The first @@ in an argument becomes the input's path; with no @@ and no input_file, input
  /// goes to stdin.
  std::vector<std::string> command;
  /// -f.
  std::optional<std::filesystem::path> input_file{};
  /// -m, in bytes of address space.
  std::optional<std::uint64_t> memory_limit{};
  /// --exec; empty picks the fastest that suits the program.
  std::optional<ExecMode> mode{};
  /// In bytes of memory really in use; 0 for none.
  std::uint64_t resident_limit = std::uint64_t{2} << 30;

  /// --sandbox; see Sandbox.
  bool sandbox = false;
  /// --fuzz-options, which needs `sandbox`: inputs may have heads, and the target may start no other program.
  bool fuzz_options = false;
  /// --network, which needs `sandbox`: the input is messages for this socket; see wire::kNetworkVariable.
  std::optional<std::string> network{};

  /// False for -n: any program will do, and it gives no coverage.
  bool instrumented = true;
  /// -Q: the program runs under qemu-user, and needs no instrumentation.
  bool emulated = false;
  /// AFL_INST_LIBS: under -Q, its libraries give coverage too.
  bool cover_libraries = false;
  /// AFL_SKIP_BIN_CHECK: the program may be a wrapper around the instrumented one.
  bool skip_binary_check = false;
  /// AFL_PERSISTENT and AFL_DEFER_FORKSRV: act as if the program's file held those signatures.
  bool force_persistent = false;
  bool force_deferred = false;
  /// NAME=VALUE, for the target alone.
  std::vector<std::string> environment{};
  /// The target writes to our stdout and stderr, and not to the null device.
  bool show_output = false;
  /// AFL_CRASH_EXITCODE.
  std::optional<int> crash_exit_code{};
  /// AFL_FORKSRV_INIT_TMOUT. The default allows for a busy machine and a sanitizer.
  std::chrono::milliseconds start_limit{30'000};
  /// AFL_MAP_SIZE, for a program built by AFL that does not announce its own.
  std::optional<std::uint32_t> map_size{};

  /// For a run as a shell would start it: with addresses that change, and the input's file below this folder
  /// and not in memory.
  bool random_addresses = false;
  std::optional<std::filesystem::path> input_folder{};
  /// Set where Beagle stands in for libFuzzer. The sanitizers then stop only where they would by themselves,
  /// leave leaks to a replay, and report to files whose names start so.
  std::optional<std::filesystem::path> sanitizer_log{};
};

struct ExecutorHooks {
  /// Called at least every 100 ms during a long batch. Returning false interrupts the batch.
  std::function<bool()> keep_going = [] { return true; };
  /// One line for the user, such as why rewind gave way to fork.
  std::function<void(const std::string&)> notice = [](const std::string&) {};
  /// Returning true ends a batch early too, but lets a fresh process and a start-up finish.
  std::function<bool()> pause_due = [] { return false; };

  [[nodiscard]] bool batch_goes_on() const { return keep_going() && !pause_due(); }
};

struct StackFrame {
  /// Empty for the program itself.
  std::string library;
  /// As in that file's symbol table. Below the top frame it is a return address.
  std::uint64_t address = 0;
  bool instrumented = false;
};

/// Whose counters lie where in the map.
struct MapLayout {
  struct Module {
    /// As in base/wire/source_map.h.
    std::uint64_t id;
    std::uint32_t first_edge;
  };
  std::vector<Module> modules;
  /// The instrumented ones, as the loader names them.
  std::vector<std::string> libraries;
};

struct RawCounts {
  RunResult result;
  /// How often each edge was hit.
  Bytes counts;
};

/// What has cost rewinding its speed, since this start.
struct RewindLosses {
  /// Runs that had to be repeated in a fresh process.
  std::uint64_t abandoned_runs = 0;
  /// System calls that reached the runtime through a signal, and not through a jump.
  std::uint64_t trapped_calls = 0;
};

/// What a harness's own mutator is to do with a batch.
struct MutationRequest {
  /// Stands behind LLVMFuzzerMutate(), for the input at `index`: changes the first `size` bytes of `room`,
  /// which has wire::kMaxInputSize, and gives their new number.
  using Plain = std::function<std::uint32_t(std::size_t index, std::uint8_t* room, std::uint32_t size)>;

  std::uint32_t seed = 0;
  std::uint32_t max_length = wire::kMaxInputSize;
  /// Each input is to be crossed with this one, by LLVMFuzzerCustomCrossOver.
  std::optional<ByteView> partner{};
  Plain plain = [](std::size_t, std::uint8_t*, std::uint32_t size) { return size; };
};

/// What can be asked of a program that loops over its inputs by itself.
class Harness {
 public:
  virtual ~Harness() = default;

  /// For a crash at `index` of the batch that ran last (confirm() does not count): the fewest inputs found
  /// that crash one new process when run in order, the crashing input last. Empty if none does.
  [[nodiscard]] virtual std::vector<Bytes> crash_sequence(std::size_t index,
                                                          std::chrono::milliseconds timeout) = 0;

  /// Lets an empty batch be built where crash_sequence() will look for it, which saves a copy. Its inputs
  /// last until the next call, so only one batch may borrow.
  virtual void lend_room(Batch& /*batch*/) {}

  /// Whether the target is a harness with LLVMFuzzerCustomMutator, and mutate() can reach it.
  [[nodiscard]] virtual bool has_mutator() const = 0;
  /// The same for LLVMFuzzerCustomCrossOver.
  [[nodiscard]] virtual bool has_cross_over() const { return false; }
  /// Replaces each input by the harness's mutation of it; one that the mutator fails on stays as it is, with
  /// a notice. Inputs are dropped from the end if they no longer fit, or the mutator keeps failing. If it
  /// nearly always does, the harness no longer has it.
  virtual void mutate(Batch& batch, const MutationRequest& request) = 0;
};

/// What Beagle's own runtime can tell of a program.
class Inspector {
 public:
  virtual ~Inspector() = default;

  /// Runs `input`, and gives its comparisons in the order made, valid until the next
  /// call. Repeats are left out, and a busy site gives only its first ones. Empty if the target logs none.
  [[nodiscard]] virtual std::span<const Comparison> comparisons(ByteView input,
                                                                std::chrono::milliseconds timeout) = 0;

  /// Runs `input` in a fresh process once more, to see where it crashes. Top frame first; under
  /// AddressSanitizer that is the bad access. Empty if it does not crash, or the stack cannot be walked.
  [[nodiscard]] virtual std::vector<StackFrame> crash_stack(ByteView input,
                                                            std::chrono::milliseconds timeout) = 0;

  /// From now on the comparisons at these sites, and no others, find their operands equal. No two may share a
  /// slot; see wire::kForcedSlots.
  virtual void force(std::span<const std::uint32_t> sites) = 0;

  /// Whether runs set wire::kCells and wire::kScores from now on, which is slow. Gives false if they cannot.
  virtual bool score(bool on) = 0;

  /// Of the code loaded so far.
  [[nodiscard]] virtual MapLayout map_layout() const = 0;
};

/// Runs the target on batches of inputs. It knows nothing of fuzzing beyond "is this coverage new?".
class Executor {
 public:
  virtual ~Executor() = default;

  /// Gives `batch` one result per input, going on after crashes and timeouts. `timeout` is per input.
  virtual void run(Batch& batch, Detail detail, std::chrono::milliseconds timeout) = 0;

  /// Runs `input` in a process that has run nothing else, and gives the result with its trace, valid until
  /// the next call. `observed` is what run() said of it: an executor that reuses processes learns from the
  /// comparison whether to go on doing so. Gives nothing if interrupted.
  [[nodiscard]] virtual std::optional<RunResult> confirm(ByteView input, const RunResult& observed,
                                                         std::chrono::milliseconds timeout) = 0;

  /// Runs `input` in a fresh process, and keeps the counts as well as their buckets. Nothing if interrupted.
  [[nodiscard]] virtual std::optional<RawCounts> raw_counts(ByteView input,
                                                            std::chrono::milliseconds timeout) = 0;

  /// The constants of the code loaded so far, each once: strings, then little-endian integers. It reads the
  /// program's files.
  [[nodiscard]] virtual std::vector<Bytes> program_tokens(TokenUse use) const = 0;

  /// Null for an executor that lacks the ability.
  [[nodiscard]] virtual Harness* harness() { return nullptr; }
  [[nodiscard]] virtual Inspector* inspector() { return nullptr; }
  [[nodiscard]] virtual RewindLosses rewind_losses() const { return {}; }

  /// A run has been seen to write or remove a file other than its input.
  [[nodiscard]] virtual bool changes_files() const { return false; }

  /// Whether rewound runs may skip printing to the null device from now on.
  virtual void skip_unseen_output(bool /*on*/) {}

  /// It has LLVMFuzzerTestOneInput, and so has promised to take an empty input.
  [[nodiscard]] virtual bool is_libfuzzer_harness() const { return false; }

  /// May change during a campaign.
  [[nodiscard]] virtual ExecMode mode() const = 0;

  /// The size of the coverage map. It grows when the target opens an instrumented library.
  [[nodiscard]] virtual std::uint32_t edge_count() const = 0;
};

/// Throws a UserError if `test` has options and `target` is not confined for them.
void require_leave_for_options(ByteView test, const TargetOptions& target);

/// Starts the target. Throws a UserError if it is missing, not instrumented or fails to start.
/// `seen` must outlive the executor.
[[nodiscard]] std::unique_ptr<Executor> make_executor(const TargetOptions& options, const SeenCoverage& seen,
                                                      ExecutorHooks hooks = {});

}  // namespace beagle
