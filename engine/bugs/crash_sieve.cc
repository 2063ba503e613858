#include "engine/bugs/crash_sieve.h"

#include <algorithm>

namespace beagle {
namespace {

constexpr std::size_t kMostWaitingBytes = 64U << 20;

std::size_t bytes_of(std::size_t input, std::size_t edges) {
  return sizeof(CrashSieve::Crash) + input + edges * sizeof(std::uint32_t);
}

}  // namespace

void CrashSieve::offer(ByteView input, const RunResult& result) {
  const auto explains = [&](const auto& bug) {
    return bug.first.second == result.signal && std::ranges::includes(result.trace, bug.second, {}, edge_of);
  };
  if (std::ranges::any_of(shared_edges_, explains)) return;
  std::uint64_t path = result.signal;
  for (const Hit hit : result.trace) path = (path ^ path >> 32 ^ edge_of(hit)) * 0x9e3779b97f4a7c15;
  if (waiting_paths_.contains(path)) return;
  if (waiting_bytes_ > kMostWaitingBytes) {
    ++dropped_;
    return;
  }
  waiting_paths_.insert(path);
  waiting_bytes_ += bytes_of(input.size(), result.trace.size());
  Crash& crash = waiting_.emplace_back(Crash{{input.begin(), input.end()}, result.signal, {}, path});
  std::ranges::transform(result.trace, std::back_inserter(crash.edges), edge_of);
}

void CrashSieve::forget(const Crash& crash) {
  waiting_paths_.erase(crash.path);
  waiting_bytes_ -= bytes_of(crash.input.size(), crash.edges.size());
}

void CrashSieve::settle(const std::optional<std::string>& bug) {
  const Crash crash = std::move(waiting_.front());
  waiting_.pop_front();
  forget(crash);
  if (!bug) return;
  std::vector<std::uint32_t>& shared =
      shared_edges_.try_emplace({*bug, crash.signal}, crash.edges).first->second;
  std::erase_if(shared, [&](std::uint32_t edge) { return !std::ranges::binary_search(crash.edges, edge); });
  std::erase_if(waiting_, [&](const Crash& other) {
    const bool explained = other.signal == crash.signal && std::ranges::includes(other.edges, shared);
    if (explained) forget(other);
    return explained;
  });
}

}  // namespace beagle
