#pragma once

#include <memory>

#include "engine/execution/executor.h"
#include "engine/execution/native/target.h"

namespace beagle {

/// A new process for each input: `fork` and `spawn`. The executors that reuse processes fall back on it.
class FreshExecutor : public Executor, public Inspector {
 public:
  /// Needs a started target.
  FreshExecutor(std::unique_ptr<Target> target, ExecMode mode) : target_{std::move(target)}, mode_{mode} {}

  void run(Batch& batch, Detail detail, std::chrono::milliseconds timeout) override;
  [[nodiscard]] std::optional<RunResult> confirm(ByteView input, const RunResult& observed,
                                                 std::chrono::milliseconds timeout) override;
  [[nodiscard]] std::vector<StackFrame> crash_stack(ByteView input,
                                                    std::chrono::milliseconds timeout) override;
  [[nodiscard]] std::optional<RawCounts> raw_counts(ByteView input,
                                                    std::chrono::milliseconds timeout) override;
  [[nodiscard]] std::span<const Comparison> comparisons(ByteView input,
                                                        std::chrono::milliseconds timeout) override;
  [[nodiscard]] std::vector<Bytes> program_tokens(TokenUse use) const override {
    return target_->program_tokens(use);
  }
  void force(std::span<const std::uint32_t> sites) override;
  bool score(bool on) override;
  [[nodiscard]] MapLayout map_layout() const override { return target_->channel().map_layout(); }
  [[nodiscard]] Inspector* inspector() override { return this; }
  [[nodiscard]] bool is_libfuzzer_harness() const override { return target_->file().libfuzzer_harness; }
  [[nodiscard]] bool changes_files() const override {
    return (target_->channel().habits() & wire::kChangesFiles) != 0;
  }
  void skip_unseen_output(bool on) override { target_->channel().orders().skips_output = on; }
  [[nodiscard]] ExecMode mode() const override { return mode_; }
  [[nodiscard]] std::uint32_t edge_count() const override { return target_->channel().edge_count(); }

 protected:
  /// Multiplies the timeout of a run that logs comparisons. What was logged before a timeout still counts.
  static constexpr int kLoggingSlowdown = 4;

  [[nodiscard]] Target& target() const { return *target_; }
  void set_mode(ExecMode mode) { mode_ = mode; }

  /// The next run must be made by a process that is born after this.
  virtual void retire_looper() {}

  /// Added to a fresh process's timeout.
  [[nodiscard]] virtual std::chrono::nanoseconds start_up_allowance() const { return {}; }

  [[nodiscard]] std::optional<RunResult> run_fresh(ByteView input, std::chrono::milliseconds timeout);
  /// Runs the first input of `batch` that has no result. Gives false if interrupted.
  [[nodiscard]] bool run_next_fresh(Batch& batch, Detail detail, std::chrono::milliseconds timeout);

 private:
  std::unique_ptr<Target> target_;
  ExecMode mode_;
};

}  // namespace beagle
