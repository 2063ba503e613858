#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/execution/fresh_executor.h"
#include "engine/execution/input_history.h"
#include "engine/execution/mutator_health.h"
#include "engine/execution/warm_up.h"
#include "engine/execution/worker.h"

namespace beagle {

/// Runs inputs back to back in the program's own loop. A worker is replaced before its history is forgotten,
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
  [[nodiscard]] bool has_mutator() const override {
    return target().has(wire::kHasMutator) && !mutator_health_.given_up();
  }
  void mutate(Batch& batch, std::uint32_t seed) override;

 private:
  /// Positions in history_.
  using Sequence = std::vector<std::size_t>;

  struct Crash {
    std::size_t index;
    /// Where in history_ its process began.
    std::size_t worker_start;
  };

  [[nodiscard]] std::chrono::nanoseconds start_up_allowance() const override;

  /// Makes sure that the next worker is warm, and that the channel then holds `batch`.
  void prepare_worker(const Batch& batch);
  [[nodiscard]] bool cold_run_due();
  void note_idle_worker();

  /// Gives false if interrupted.
  [[nodiscard]] bool advance(Batch& batch, Detail detail, std::chrono::milliseconds timeout);
  /// Whether one new process survives all but the last input, and crashes on that.
  [[nodiscard]] bool crashes_at_end(std::span<const std::size_t> sequence, std::chrono::milliseconds timeout);
  void shorten(Sequence& sequence, std::chrono::milliseconds timeout);

  Worker worker_;
  WarmUp warm_up_{target(), worker_};
  MutatorHealth mutator_health_{target()};
  std::uint64_t warm_confirmations_ = 0;
  std::uint64_t slow_trials_ = 0;
  /// Workers in a row that ended before they had run anything.
  std::uint64_t idle_workers_ = 0;
  std::vector<Hit> confirmed_trace_;
  InputHistory history_;
  /// Where the last batch and the present worker begin in history_.
  std::size_t batch_start_ = 0;
  std::size_t worker_start_ = 0;
  std::vector<Crash> crashes_;
  Batch spare_;
};

}  // namespace beagle
