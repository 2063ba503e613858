#pragma once

#include <cstdint>

#include "llvm_mode/runtime/connection.h"

namespace beagle::runtime {

struct Input {
  const std::uint8_t* data;
  std::uint32_t size;
};

/// A looper's place in the fuzzer's batches. It makes no system call within a batch. All zero is its first
/// state.
class BatchCursor {
 public:
  /// Sets aside the memory that cursors need. Call it before forking.
  static bool reserve();

  /// Takes the coverage so far out of the map, to count it as the beginning of every run.
  void keep_prefix_coverage(const Connection& fuzzer);

  /// Waits for a batch if the last one is done, and exits if the fuzzer has gone. Each input must be answered
  /// by one of the finish functions.
  Input next(const Connection& fuzzer);
  [[nodiscard]] const wire::Request& request() const { return request_; }

  /// Records the run, and clears the map.
  void finish_run(const Connection& fuzzer, wire::Ending ending, int signal = 0);
  /// Answers an input of a Task::kMutate.
  void finish_mutation(const Connection& fuzzer, Input mutant);

  /// Hands the rest of the batch back. The process must then exit without touching the map.
  void retire();

 private:
  void advance(const Connection& fuzzer, bool pause);
  void replay_prefix_coverage(const Connection& fuzzer) const;

  wire::Request request_;
  std::uint32_t index_;
  /// How much of the report's hits or mutants this request has used.
  std::uint32_t used_;
  bool owes_reply_;
  std::uint64_t runs_;
  std::uint32_t prefix_blocks_;
  std::uint64_t prefix_ticks_;
};

/// The vectors to use. Needs BatchCursor::reserve().
wire::Simd simd();

}  // namespace beagle::runtime
