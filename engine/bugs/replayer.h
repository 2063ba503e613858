#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "base/scratch_folder.h"
#include "engine/bugs/input_watch.h"
#include "engine/execution/heads.h"
#include "engine/execution/process/input_file.h"
#include "engine/execution/process/launch.h"
#include "engine/execution/qemu/emulator.h"
#include "engine/execution/sanitizers/sanitizer_options.h"

namespace beagle {

/// How one run ended, and what it printed.
struct Replay {
  enum class Ending { kExited, kSignalled, kTimedOut, kOutOfMemory, kInterrupted, kLost };

  Ending ending = Ending::kInterrupted;
  /// The exit code or the signal.
  int code = 0;
  /// The end of its standard error.
  std::string errors;
  /// Under --network, line by line.
  std::vector<std::string> conversation;
  /// What the sanitizers of its processes wrote, apart from all that the program did.
  std::string reports;
  /// As base/wire/stack_printer.h describes. A run that had to be stopped has several samples.
  std::string stacks;
  /// Under -Q, in their place: the last block that ran in each of its files, the latest first.
  std::vector<StackFrame> last_blocks;
  /// It opened or read its input, or there is no telling.
  bool took_input = true;
  /// It ended before the loader had come to its own code.
  bool failed_to_load = false;
};

/// `target` with the arguments that make it run one input when no fuzzer is there. They differ for a
/// libFuzzer harness, which would take a count of loops for a file, and with a driver that is not ours ignore
/// standard input.
[[nodiscard]] TargetOptions run_alone(TargetOptions target);

/// Runs any program, instrumented or not, as its user would: a new process for each input, with its
/// sanitizer's reports switched on. It shares nothing with a campaign's executor, so it cannot disturb one.
class Replayer {
 public:
  /// Throws a UserError if there is no such program.
  Replayer(const TargetOptions& target, bool detect_leaks, std::function<bool()> keep_going);
  ~Replayer();

  [[nodiscard]] Replay run(ByteView input, std::chrono::milliseconds limit);

  [[nodiscard]] const std::filesystem::path& program() const { return launch_.program; }
  [[nodiscard]] const SanitizedBuild& build() const { return build_; }
  /// The program cannot write files of reports, so they are among Replay::errors.
  [[nodiscard]] bool reports_to_stderr() const { return reports_to_stderr_; }

 private:
  struct Server;
  enum class Errors { kKept, kDropped };

  void use_options(const OptionWords& options);
  void send_reports_to(const std::string& log_path);
  [[nodiscard]] Replay run(ByteView input, std::chrono::milliseconds limit, Errors errors);
  /// Gives 0 if the server dies first, which may be the child's doing.
  [[nodiscard]] pid_t start_child(Errors errors);
  void sample_stacks(pid_t child);

  TargetOptions target_;
  bool detect_leaks_;
  InputFile input_file_;
  InputWatch watch_;
  ScratchFolder reports_;
  Launch launch_;
  /// Those in `launch_`.
  OptionWords options_;
  SanitizedBuild build_;
  std::optional<Emulator> emulator_;
  std::function<bool()> keep_going_;
  std::unique_ptr<Server> server_;
  bool reports_to_stderr_ = false;
  /// By the last run.
  bool flooded_ = false;
};

}  // namespace beagle
