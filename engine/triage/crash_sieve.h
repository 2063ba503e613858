#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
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
  };

  /// Costs little, and drops the crash if many are waiting.
  void offer(ByteView input, const RunResult& result);
  [[nodiscard]] bool empty() const { return waiting_.empty(); }
  /// Needs !empty().
  [[nodiscard]] const Crash& next() const { return waiting_.front(); }
  /// Says which bug next() showed, if any, and moves on.
  void settle(const std::optional<std::string>& bug);

 private:
  template <typename Edges>
  [[nodiscard]] bool explained(std::uint8_t signal, const Edges& edges) const;

  std::deque<Crash> waiting_;
  std::map<std::pair<std::string, std::uint8_t>, std::vector<std::uint32_t>> shared_edges_;
};

}  // namespace beagle
