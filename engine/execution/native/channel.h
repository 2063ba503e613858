#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/shared_memory.h"
#include "base/wire/protocol.h"

#include "engine/execution/batch.h"
#include "engine/execution/executor.h"
#include "engine/execution/native/comparison_log.h"
#include "engine/execution/native/map_reader.h"
#include "engine/execution/native/system_call.h"
#include "engine/feedback/seen_coverage.h"

namespace beagle {

/// The fuzzer's side of the memory that it shares with the target. Whatever comes out of it has been checked.
class Channel {
 public:
  explicit Channel(const SeenCoverage& seen);

  [[nodiscard]] int orders_fd() const { return orders_.fd(); }
  [[nodiscard]] int seen_fd() const { return seen_.memory().fd(); }
  [[nodiscard]] int report_fd() const { return report_.fd(); }
  [[nodiscard]] int coverage_fd() const { return coverage_.fd(); }

  [[nodiscard]] wire::Orders& orders() { return *reinterpret_cast<wire::Orders*>(orders_.data()); }
  void load(const Batch& batch);

  /// As of the last result.
  [[nodiscard]] std::uint32_t edge_count() const { return edge_count_; }

  /// Empties the map into a result, whose trace is valid until the next call.
  RunResult harvest(Outcome outcome = Outcome::kOk, int signal = 0);

  [[nodiscard]] MapReader& reader() { return reader_; }

  /// Those of wire::Report::habits.
  [[nodiscard]] std::uint32_t habits() const { return report().habits; }
  void reset_habits() { report().habits = 0; }

  // A looper's progress.
  void reset_progress(std::uint32_t first) { report().finished = first; }
  [[nodiscard]] std::uint32_t finished() const;
  void reset_warm_at() { report().warm_at_ns = 0; }
  [[nodiscard]] std::int64_t warm_at_ns() const;
  /// The system call that the looper last gave up on. Reading it resets it.
  [[nodiscard]] std::optional<SystemCall> take_obstacle();
  /// Any value in it may be wrong. Reading it resets the count.
  [[nodiscard]] wire::RewindReport take_rewind_report();

  /// Adds a looper's results to `batch` until that holds `end`. Stops at a run that gave up, or whose record
  /// is damaged.
  void collect(Batch& batch, std::uint32_t end);
  /// Nothing if the record is damaged.
  [[nodiscard]] std::optional<ByteView> mutant(std::uint32_t index) const;
  /// See wire::kWantsMutation. `mutate(room, size)` gives the new size.
  void answer_for_mutation(auto mutate) {
    wire::SharedInput& answer = orders().plain;
    const std::uint32_t size = std::min(+report().plain.size, wire::kMaxInputSize);
    std::copy_n(report().plain.bytes, size, answer.bytes);
    answer.size = std::min(mutate(answer.bytes, size), +report().plain_limit);
  }
  /// Reading it resets it.
  [[nodiscard]] std::vector<StackFrame> take_stack();
  [[nodiscard]] MapLayout map_layout() const;

  void clear_comparisons() { report().comparisons.count = 0; }
  /// Valid until the next call.
  [[nodiscard]] std::span<const Comparison> comparisons() { return comparisons_.read(report().comparisons); }

 private:
  [[nodiscard]] wire::Report& report() const { return *reinterpret_cast<wire::Report*>(report_.data()); }
  void update_edge_count();
  [[nodiscard]] bool copy_trace(const wire::RunRecord& record, RunResult& result);

  const SeenCoverage& seen_;
  SharedMemory orders_;
  SharedMemory report_;
  SharedMemory coverage_;
  MapReader reader_;
  std::uint32_t edge_count_ = 0;
  std::vector<Hit> trace_;
  ComparisonLog comparisons_;
};

}  // namespace beagle
