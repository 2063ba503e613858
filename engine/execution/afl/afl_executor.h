#pragma once

#include <memory>
#include <optional>

#include "base/system_v_memory.h"
#include "engine/execution/afl/afl_handshake.h"
#include "engine/execution/executor.h"
#include "engine/execution/native/checkup.h"
#include "engine/execution/native/map_reader.h"
#include "engine/execution/process/input_file.h"
#include "engine/execution/process/launch.h"
#include "engine/execution/process/server_link.h"
#include "engine/execution/process/supervisor.h"
#include "engine/execution/process/target_file.h"

namespace beagle {

/// Drives a program built by AFL or AFL++, one input at a time, as their own fuzzers would.
class AflExecutor final : public Executor {
 public:
  AflExecutor(const TargetOptions& options, TargetFile file, const SeenCoverage& seen, ExecutorHooks hooks);

  void run(Batch& batch, Detail detail, std::chrono::milliseconds timeout) override;
  [[nodiscard]] std::optional<RunResult> confirm(ByteView input, const RunResult& observed,
                                                 std::chrono::milliseconds timeout) override;
  [[nodiscard]] std::optional<RawCounts> raw_counts(ByteView input,
                                                    std::chrono::milliseconds timeout) override;
  [[nodiscard]] std::vector<Bytes> program_tokens(TokenUse /*use*/) const override { return traits_.tokens; }
  [[nodiscard]] ExecMode mode() const override { return mode_; }
  [[nodiscard]] std::uint32_t edge_count() const override { return edge_count_; }

 private:
  struct Processes {
    explicit Processes(std::uint64_t resident_limit) : server{resident_limit} {}

    ServerLink server;
    std::optional<Supervisor> supervisor;
  };

  void start();
  [[nodiscard]] Reply launch(int stderr_fd);
  void deliver(ByteView input);
  void end_paused_child();
  [[nodiscard]] pid_t start_run(ByteView input);
  [[nodiscard]] std::optional<RunResult> run_one(ByteView input, std::chrono::milliseconds timeout);

  TargetOptions options_;
  TargetFile file_;
  ExecutorHooks hooks_;
  ExecMode mode_;
  InputFile input_file_;
  Checkup checkup_{options_, input_file_, hooks_};
  Binding binding_ = Binding::kEarly;
  SystemVMemory map_;
  SystemVMemory shared_input_;
  MapReader reader_;
  std::unique_ptr<Processes> processes_;
  AflTraits traits_;
  std::uint32_t edge_count_ = 0;
  /// A persistent child stops itself after each input.
  pid_t paused_child_ = 0;
  /// The server must be told, or it would try to wake the dead.
  bool killed_last_child_ = false;
};

}  // namespace beagle
