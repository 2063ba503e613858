#pragma once

#include <chrono>
#include <csignal>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "engine/execution/executor.h"
#include "engine/execution/native/channel.h"
#include "engine/execution/native/checkup.h"
#include "engine/execution/process/input_file.h"
#include "engine/execution/process/launch.h"
#include "engine/execution/process/server_link.h"
#include "engine/execution/process/supervisor.h"
#include "engine/execution/process/target_file.h"
#include "engine/execution/qemu/emulator.h"

namespace beagle {

/// The running program: its fork servers, and all that it shares with the fuzzer.
class Target {
 public:
  Target(const TargetOptions& options, TargetFile file, const SeenCoverage& seen, ExecutorHooks hooks);

  /// Starts the program, or starts it again in another way. Throws a UserError if it does not get to its fork
  /// point.
  void start(wire::ForkPoint fork_point, wire::LooperKind looper);
  /// After a fork server has died.
  void restart() { start(channel_.orders().setup.fork_point, channel_.orders().setup.looper); }
  /// Starts again, and gives true, if a library has just failed to open because symbols are bound early.
  bool restart_if_binding_failed();
  /// Counts starts. A child of an earlier one is dead.
  [[nodiscard]] std::uint64_t generation() const { return generation_; }

  /// Takes one of the traits of wire::kHello.
  [[nodiscard]] bool has(std::uint32_t trait) const { return (traits_ & trait) != 0; }
  /// Takes one of wire::Report::habits, as they were at the last fork point.
  [[nodiscard]] bool has_habit(std::uint32_t habit) const { return (habits_ & habit) != 0; }
  /// For ServerLink::kill_child(), if the coverage of the run under way matters.
  [[nodiscard]] int warning_signal() const { return has_habit(wire::kCountsPrivately) ? SIGXCPU : 0; }
  /// What a looper needs to get to the program's fork point: nothing, unless it is spawned.
  [[nodiscard]] std::chrono::nanoseconds time_to_spawn() const {
    return spawning_ ? time_to_fork_point_ : std::chrono::nanoseconds{};
  }
  /// Every child would find its input already read.
  [[nodiscard]] bool read_input_before_forking() const { return read_input_early_; }

  /// Runs `input` in a new process. The trace lasts until the channel is next used. Nothing if interrupted.
  [[nodiscard]] std::optional<RunResult> run_fresh(ByteView input, std::chrono::nanoseconds timeout);
  [[nodiscard]] std::vector<StackFrame> crash_stack(ByteView input, std::chrono::nanoseconds timeout);
  [[nodiscard]] std::span<const Comparison> comparisons(ByteView input, std::chrono::nanoseconds timeout);
  [[nodiscard]] std::vector<Bytes> program_tokens(TokenUse use) const;

  /// The result of a process whose wait ended so, from what it left in the map.
  [[nodiscard]] RunResult result_of(Reply reply);

  /// What the run under way may take on top of its timeout, since QEMU had to translate its code.
  [[nodiscard]] std::chrono::nanoseconds translation_allowance() const {
    return emulator_ ? emulator_->allowance() : std::chrono::nanoseconds{};
  }

  [[nodiscard]] const TargetFile& file() const { return file_; }
  [[nodiscard]] Channel& channel() { return channel_; }
  [[nodiscard]] const Channel& channel() const { return channel_; }
  [[nodiscard]] Checkup& checkup() { return checkup_; }
  [[nodiscard]] InputFile& input_file() { return input_file_; }
  [[nodiscard]] ServerLink& looper_server() { return processes_->looper_server; }
  [[nodiscard]] const ExecutorHooks& hooks() const { return hooks_; }
  /// Ready for a message.
  [[nodiscard]] std::string quoted_name() const;

 private:
  struct Processes {
    explicit Processes(std::uint64_t resident_limit)
        : fresh_server{resident_limit}, looper_server{resident_limit} {}

    ServerLink fresh_server;
    ServerLink looper_server;
    std::optional<Supervisor> supervisor;
  };

  [[nodiscard]] Reply launch(int stderr_fd);
  [[nodiscard]] bool binding_failed() const;
  /// Tries early binding first, and then what the program would have alone.
  [[nodiscard]] Reply launch_somehow();

  /// Leaves no child running. Gives kServerGone, after a restart, if the run has to be repeated.
  [[nodiscard]] Reply attempt_fresh(ByteView input, std::chrono::nanoseconds timeout);
  /// For a run that ended without reading its input: a plug-in may have failed to open, out of the runtime's
  /// sight. Stays with lazy binding if that cures it.
  [[nodiscard]] Reply attempt_lazily(ByteView input, std::chrono::nanoseconds timeout);
  [[nodiscard]] bool takes_input_from_memory() const;

  TargetOptions options_;
  TargetFile file_;
  ExecutorHooks hooks_;
  InputFile input_file_;
  Checkup checkup_{options_, input_file_, hooks_};
  Binding binding_ = Binding::kEarly;
  std::optional<Emulator> emulator_;
  Channel channel_;
  std::unique_ptr<Processes> processes_;
  std::uint64_t generation_ = 0;
  std::uint32_t traits_ = 0;
  std::uint32_t habits_ = 0;
  bool spawning_ = false;
  std::chrono::nanoseconds time_to_fork_point_{};
  bool read_input_early_ = false;
};

}  // namespace beagle
