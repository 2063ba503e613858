#pragma once

#include <set>
#include <vector>

#include "schedulers/seed/tabled.h"

namespace beagle {

struct RareDistanceSeed {
  std::uint32_t length = 0;
  std::uint64_t cost = 0;
  /// Where its rare edges are in the scheduler's pool.
  std::size_t first_edge = 0, edge_count = 0;
  std::uint64_t visits = 0, runs = 0;
  /// As last worked out. Scores only fall, except where the scheduler puts this back to infinity.
  double score = 0;
  bool favoured = false;

  void each_saved(auto&& visit) { visit(visits, runs, score, favoured); }
};

/// Differential scheduling, with distance measured from what has been fuzzed. Only the edges that a seed hits
/// count, so an input that is rejected early is near. Each counts by how few runs have gone to the seeds that
/// hit it, and the seed with the most distance for its cost goes next.
class RareDistanceScheduler final : public TabledSeedScheduler<RareDistanceSeed> {
 public:
  /// One pick in this many goes round the queue in order, so that no seed starves.
  static constexpr std::uint64_t kPicksPerTurnInOrder = 16;

  [[nodiscard]] std::string name() const override { return "differential rare"; }
  [[nodiscard]] bool resumes(std::string_view saved_name) const override {
    return saved_name == name() || saved_name == "differential avg/norm";
  }

  void report_added(const SeedInfo& seed) override;
  void report_trimmed(SeedId seed, std::uint32_t length, std::uint64_t cost) override;
  void report_favoured(std::span<const SeedId> favoured) override;
  void report_stage(const StageReport& stage) override;
  void report_visit(SeedId seed) override { ++seeds_[seed].visits; }
  SeedId select(Rng& rng) override;

  void save(StateWriter& out) const override;
  void load(StateReader& in) override;

 private:
  struct Edge {
    /// Of mutants of the seeds that have it among their rare ones.
    std::uint64_t runs = 0;
    std::uint32_t seeds = 0;
    /// Another fuzzer reached it first.
    bool foreign = false;
  };

  struct Progress {
    std::uint64_t picks = 0;
    SeedId next_in_order = 0;
    /// In this cycle.
    std::uint64_t visits = 0;

    void each_saved(auto&& visit) { visit(picks, next_in_order, visits); }
  };

  [[nodiscard]] std::span<const std::uint32_t> rare_edges(const RareDistanceSeed& seed) const {
    return std::span{pool_}.subspan(seed.first_edge, seed.edge_count);
  }
  [[nodiscard]] double score_of(const RareDistanceSeed& seed) const;
  void rank(SeedId seed, double score);
  [[nodiscard]] SeedId farthest();
  void load_from_average(StateReader& in);

  std::vector<Edge> edges_;
  std::vector<std::uint32_t> pool_;
  /// Minus the score, and the seed.
  std::set<std::pair<double, SeedId>> ranking_;
  std::size_t favoured_count_ = 0;
  Progress progress_;
};

}  // namespace beagle
