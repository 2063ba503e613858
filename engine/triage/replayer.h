#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "engine/execution/emulator.h"
#include "engine/execution/input_file.h"
#include "engine/execution/launch.h"

namespace beagle {

/// How one run ended, and what it printed.
struct Replay {
  enum class Ending { kExited, kSignalled, kTimedOut, kOutOfMemory, kInterrupted };

  Ending ending = Ending::kInterrupted;
  /// The exit code or the signal.
  int code = 0;
  /// The end of its standard error, where a sanitizer's report is.
  std::string errors;
  /// As base/wire/stack_printer.h describes. A run that had to be stopped has several samples.
  std::string stacks;
  /// Under -Q, in their place: the last block that ran in each of its files, the latest first.
  std::vector<StackFrame> last_blocks;
};

/// Runs any program, instrumented or not, as its user would: a new process for each input, with its
/// sanitizer's reports switched on. It shares nothing with a campaign's executor, so it cannot disturb one.
class Replayer {
 public:
  /// Throws a UserError if there is no such program.
  Replayer(const TargetOptions& target, bool detect_leaks, std::function<bool()> keep_going);
  ~Replayer();

  [[nodiscard]] Replay run(ByteView input, std::chrono::milliseconds limit);

  [[nodiscard]] const std::filesystem::path& program() const { return launch_.program; }

 private:
  struct Server;

  [[nodiscard]] pid_t start_child();
  void sample_stacks(pid_t child);

  InputFile input_file_;
  Launch launch_;
  std::optional<Emulator> emulator_;
  std::uint64_t resident_limit_;
  std::function<bool()> keep_going_;
  std::unique_ptr<Server> server_;
};

}  // namespace beagle
