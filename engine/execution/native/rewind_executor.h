#pragma once

#include <memory>
#include <vector>

#include "engine/execution/native/fresh_executor.h"
#include "engine/execution/native/looper.h"
#include "engine/execution/native/rewind_judge.h"
#include "engine/execution/native/wavering_edges.h"

namespace beagle {

/// Runs inputs in a looper that puts itself back after each. An input that it cannot handle goes to a fresh
/// process, and so do all of them once the judge objects.
class RewindExecutor final : public FreshExecutor {
 public:
  explicit RewindExecutor(std::unique_ptr<Target> started);

  void run(Batch& batch, Detail detail, std::chrono::milliseconds timeout) override;
  [[nodiscard]] std::optional<RunResult> confirm(ByteView input, const RunResult& observed,
                                                 std::chrono::milliseconds timeout) override;
  [[nodiscard]] RewindLosses rewind_losses() const override { return judge_.losses(); }

 private:
  [[nodiscard]] std::chrono::nanoseconds start_up_allowance() const override;
  void retire_looper() override { looper_.retire(); }

  [[nodiscard]] bool takes_turns() const { return (target().channel().habits() & wire::kTakesTurns) != 0; }

  /// Each gives false if interrupted.
  [[nodiscard]] bool run_up_to(std::size_t end, Batch& batch, Detail detail,
                               std::chrono::milliseconds timeout);
  [[nodiscard]] bool advance(std::size_t end, Batch& batch, Detail detail, std::chrono::milliseconds timeout);
  [[nodiscard]] bool audit_next(Batch& batch, Detail detail, std::chrono::milliseconds timeout);

  /// Replaces what the channel and `batch` hold.
  [[nodiscard]] bool rewind_alone(Batch& batch, ByteView input, std::chrono::milliseconds timeout);

  /// After a fresh run has disagreed with a rewound one.
  void cross_examine(ByteView input, std::chrono::milliseconds timeout);
  void read_rewind_report();
  void heed_judge();

  Looper looper_;
  RewindJudge judge_;
  WaveringEdges wavering_;
  bool has_complained_ = false;
  bool knows_runtime_ = false;
  Batch audited_;
  Batch repeated_;
  std::vector<Hit> confirmed_trace_;
  std::vector<Hit> examined_trace_;
};

/// The line that tells the user why a slower mode is in use. `reason` completes "because".
[[nodiscard]] std::string fallback_notice(const Target& target, ExecMode mode, const std::string& reason);

}  // namespace beagle
