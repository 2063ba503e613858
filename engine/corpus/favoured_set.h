#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "schedulers/queue_observer.h"

namespace beagle {

/// AFL's culling: each edge has a champion, the best seed that hits it, and a few champions cover every edge.
class FavouredSet {
 public:
  /// A seed's rank may change over time. The lower one wins.
  using RankOf = std::function<std::uint64_t(SeedId)>;

  explicit FavouredSet(RankOf rank_of) : rank_of_{std::move(rank_of)} {}

  /// Lets `seed` challenge the champion of each of its `edges` (ascending). Between equal ranks the lower
  /// `weight` wins, and the challenger wins ties.
  void compete(SeedId seed, std::span<const std::uint32_t> edges, double weight);

  /// A champion has changed since rebuild().
  [[nodiscard]] bool stale() const { return stale_; }
  /// Gives the number of steps that it took.
  std::uint64_t rebuild();
  /// As of the last rebuild().
  [[nodiscard]] std::span<const SeedId> members() const { return members_; }

 private:
  static constexpr SeedId kNobody = UINT32_MAX;

  struct Contender {
    double weight = 0;
    std::uint32_t titles = 0;
    /// Kept only while it holds a title, so memory follows the edges and not the queue.
    std::vector<std::uint32_t> edges;
  };

  RankOf rank_of_;
  std::vector<SeedId> champions_;
  std::vector<Contender> contenders_;
  std::vector<SeedId> members_;
  std::vector<std::uint8_t> covered_;
  bool stale_ = false;
};

}  // namespace beagle
