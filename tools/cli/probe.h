#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <span>
#include <vector>

#include "engine/evaluation/evaluator.h"
#include "tools/cli/options.h"

namespace beagle {

/// How a tool that looks at single inputs runs its target.
struct ProbeOptions : EvaluatorOptions {
  explicit ProbeOptions(std::chrono::milliseconds usual_timeout = std::chrono::seconds{1}) {
    timeout = usual_timeout;
  }

  /// Turns post-processing off if the inputs at `path` have had it already, and the sandbox on if they ran in
  /// one.
  void take_inputs_from(const std::filesystem::path& path);

  /// -e.
  bool edges_only = false;

  /// What "-t none" stands for.
  static constexpr std::chrono::hours kNoTimeout{1};
};

/// -t, -e and target_options(). The help gives the timeout that `options` holds now as the default.
[[nodiscard]] OptionGroup probe_options(ProbeOptions& options);

/// Those of the target and of the custom mutators, which may post-process.
[[nodiscard]] std::vector<Option> probe_variables(ProbeOptions& options);

/// Parses a tool's command line, and takes the target from its end. False if it only asked for help or the
/// version, which has then been printed.
[[nodiscard]] bool parse_probe_command(const CommandTable& table, std::span<const std::string> arguments,
                                       ProbeOptions& options);

/// A started target. Once a stop is requested, every call throws a UserError that says so. A result is
/// valid until the next call, and under -e its trace has every count as 1.
class Probe {
 public:
  explicit Probe(const ProbeOptions& options);

  /// At the executor's full speed.
  [[nodiscard]] RunResult run(ByteView input);
  /// In a process that has run nothing else.
  [[nodiscard]] RunResult run_fresh(ByteView input);
  [[nodiscard]] RawCounts count(ByteView input);

  /// Runs inputs 0 to `total` - 1 in batches, with a progress bar.
  void run_all(std::size_t total, const std::function<Bytes(std::size_t)>& input_at,
               const std::function<void(std::size_t, const RunResult&)>& take);

  [[nodiscard]] std::uint32_t edge_count() const { return evaluator_.edge_count(); }
  /// What the target gets for `input`.
  [[nodiscard]] ByteView as_run(ByteView input) { return evaluator_.as_run(input); }

 private:
  void run_batch();
  RunResult simplified(RunResult result);

  const bool edges_only_;
  const TargetOptions target_;
  Evaluator evaluator_;
  Batch batch_;
  std::vector<Hit> edges_;
};

/// Leaves out, with a warning each, the files that are too large to be inputs.
[[nodiscard]] std::vector<std::filesystem::path> runnable(std::vector<std::filesystem::path> files);

/// Catches the stop signals, and gives hooks that heed them and print to standard error.
[[nodiscard]] ExecutorHooks tool_hooks();

/// Throws the UserError that ends a tool, if a stop is requested.
void throw_if_stopped();

}  // namespace beagle
