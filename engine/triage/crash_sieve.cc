#include "engine/triage/crash_sieve.h"

#include <algorithm>

namespace beagle {
namespace {

constexpr std::size_t kMostWaiting = 64;

/// Stands for a list of edges, without a copy of the trace.
struct TraceEdges {
  Trace trace;
};

bool includes(const TraceEdges& edges, const std::vector<std::uint32_t>& part) {
  return std::ranges::includes(edges.trace, part, {}, edge_of);
}

bool includes(const std::vector<std::uint32_t>& edges, const std::vector<std::uint32_t>& part) {
  return std::ranges::includes(edges, part);
}

}  // namespace

template <typename Edges>
bool CrashSieve::explained(std::uint8_t signal, const Edges& edges) const {
  return std::ranges::any_of(shared_edges_, [&](const auto& bug) {
    return bug.first.second == signal && includes(edges, bug.second);
  });
}

void CrashSieve::offer(ByteView input, const RunResult& result) {
  if (waiting_.size() == kMostWaiting || explained(result.signal, TraceEdges{result.trace})) return;
  Crash& crash = waiting_.emplace_back(Crash{{input.begin(), input.end()}, result.signal, {}});
  std::ranges::transform(result.trace, std::back_inserter(crash.edges), edge_of);
}

void CrashSieve::settle(const std::optional<std::string>& bug) {
  const Crash crash = std::move(waiting_.front());
  waiting_.pop_front();
  if (!bug) return;
  std::vector<std::uint32_t>& shared =
      shared_edges_.try_emplace({*bug, crash.signal}, crash.edges).first->second;
  std::erase_if(shared, [&](std::uint32_t edge) { return !std::ranges::binary_search(crash.edges, edge); });
  std::erase_if(waiting_, [&](const Crash& other) { return explained(other.signal, other.edges); });
}

}  // namespace beagle
