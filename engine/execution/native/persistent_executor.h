#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/execution/native/fresh_executor.h"
#include "engine/execution/native/input_history.h"
#include "engine/execution/native/looper.h"
#include "engine/execution/native/mutator_health.h"
#include "engine/execution/native/warm_up.h"

namespace beagle {

/// Runs inputs back to back in the program's own loop. A looper is replaced before its history is forgotten,
/// so any crash can be replayed from the start of its process.
class PersistentExecutor final : public FreshExecutor, public Harness {
 public:
  explicit PersistentExecutor(std::unique_ptr<Target> started);

  void run(Batch& batch, Detail detail, std::chrono::milliseconds timeout) override;
  [[nodiscard]] std::optional<RunResult> confirm(ByteView input, const RunResult& observed,
                                                 std::chrono::milliseconds timeout) override;
  [[nodiscard]] std::span<const Comparison> comparisons(ByteView input,
                                                        std::chrono::milliseconds timeout) override;
  [[nodiscard]] std::vector<Bytes> crash_sequence(std::size_t index,
                                                  std::chrono::milliseconds timeout) override;
  [[nodiscard]] Harness* harness() override { return this; }
  void lend_room(Batch& batch) override;
  [[nodiscard]] bool has_mutator() const override {
    return target().has(wire::kHasMutator) && !mutator_health_.given_up();
  }
  [[nodiscard]] bool has_cross_over() const override {
    return target().has_habit(wire::kCrossesOver) && !cross_over_health_.given_up();
  }
  void mutate(Batch& batch, const MutationRequest& wanted) override;

 private:
  /// Positions in history_.
  using Sequence = std::vector<std::size_t>;

  struct Crash {
    std::size_t index;
    /// Where in history_ its process began.
    std::size_t looper_start;
  };

  [[nodiscard]] std::chrono::nanoseconds start_up_allowance() const override;
  void retire_looper() override { looper_.retire(); }

  /// Makes sure that the next looper is warm, and that the channel then holds `batch`.
  void prepare_looper(const Batch& batch);
  [[nodiscard]] bool cold_run_due();
  void note_idle_looper();
  void make_room_in_history();

  void run_as(wire::Task task, Batch& batch, Detail detail, std::chrono::milliseconds timeout);
  /// Gives false if interrupted.
  [[nodiscard]] bool advance(wire::Task task, Batch& batch, Detail detail, std::chrono::milliseconds timeout);
  /// Whether one new process survives all but the last input, and crashes on that.
  [[nodiscard]] bool crashes_at_end(std::span<const std::size_t> sequence, std::chrono::milliseconds timeout);
  void shorten(Sequence& sequence, std::chrono::milliseconds timeout);

  Looper looper_;
  WarmUp warm_up_{target(), looper_};
  MutatorHealth mutator_health_{target(), "LLVMFuzzerCustomMutator"};
  MutatorHealth cross_over_health_{target(), "LLVMFuzzerCustomCrossOver"};
  std::uint64_t warm_confirmations_ = 0;
  std::uint64_t slow_trials_ = 0;
  /// Loopers in a row that ended before they had run anything.
  std::uint64_t idle_loopers_ = 0;
  std::vector<Hit> confirmed_trace_;
  InputHistory history_;
  /// Where the last batch and the present looper begin in history_.
  std::size_t batch_start_ = 0;
  std::size_t looper_start_ = 0;
  std::vector<Crash> crashes_;
  Batch spare_;
};

}  // namespace beagle
