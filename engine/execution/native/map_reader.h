#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "base/wire/simd.h"
#include "engine/execution/executor.h"
#include "engine/feedback/seen_coverage.h"

namespace beagle {

namespace wire {
struct Harvest;
}

/// Turns the counters that a process left behind into a result.
class MapReader {
 public:
  explicit MapReader(const SeenCoverage& seen);
  ~MapReader();

  /// Leaves the counters zero. They start at a multiple of 64 bytes, and have room up to the next. The trace
  /// is valid until the next call.
  RunResult read(std::uint8_t* counters, std::uint32_t edges, Outcome outcome, int signal);

  /// Adds the first `count` counters of wire::kFeatures to `result`, in the same way.
  void read_features(std::uint8_t* counters, std::uint32_t count, RunResult& result);

  /// What `run` gives, with the counters that it last read.
  [[nodiscard]] std::optional<RawCounts> with_counts(const std::function<std::optional<RunResult>()>& run);

 private:
  const SeenCoverage& seen_;
  wire::Simd simd_ = wire::best_simd();
  std::unique_ptr<wire::Harvest> harvest_;
  std::vector<Hit> trace_, features_;
  std::optional<Bytes> counts_;
};

}  // namespace beagle
