#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "engine/execution/batch.h"

namespace beagle {

/// AFL's rule saves a crash only for new coverage, and so drops a second bug that needs no branch of its
/// own, such as a division beside a bad index. This picks out the dropped crashes that no known bug explains.
/// A bug explains a crash that has its signal, and every edge that all its crashes so far have had.
class CrashSieve {
 public:
  struct Crash {
    Bytes input;
    std::uint8_t signal;
    std::vector<std::uint32_t> edges;
    /// A hash of those two.
    std::uint64_t path = 0;
  };

  /// Costs little. Of crashes with the same signal and edges, one waits.
  void offer(ByteView input, const RunResult& result);
  [[nodiscard]] bool empty() const { return waiting_.empty(); }
  /// How many found no room to wait.
  [[nodiscard]] std::size_t dropped() const { return dropped_; }
  /// Needs !empty().
  [[nodiscard]] const Crash& next() const { return waiting_.front(); }
  /// Says which bug next() showed, if any, and moves on.
  void settle(const std::optional<std::string>& bug);

 private:
  void forget(const Crash& crash);

  std::deque<Crash> waiting_;
  std::unordered_set<std::uint64_t> waiting_paths_;
  std::size_t waiting_bytes_ = 0;
  std::size_t dropped_ = 0;
  std::map<std::pair<std::string, std::uint8_t>, std::vector<std::uint32_t>> shared_edges_;
};

}  // namespace beagle
