#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/state.h"
#include "schedulers/seed/coverage_index.h"

namespace beagle {

/// How far each seed's coverage lies from the others', exactly. Adding is cheap: the work waits for scores(),
/// which does it once for all the seeds added since.
class DistanceScores {
 public:
  using Slot = CoverageIndex::Slot;

  DistanceScores() = default;
  DistanceScores(const DistanceScores&) = delete;
  DistanceScores& operator=(const DistanceScores&) = delete;
  virtual ~DistanceScores() = default;

  [[nodiscard]] virtual std::string_view name() const = 0;

  /// `edges` ascend.
  void add(std::span<const std::uint32_t> edges) { index_.add(edges); }

  /// One per seed, in the order of add(). Valid until the next call.
  [[nodiscard]] virtual std::span<const std::uint64_t> scores() = 0;

  virtual void save(StateWriter& /*out*/) const {}
  /// Only spares work: scores() gives the same with or without it. Changes nothing if it throws.
  virtual void load(StateReader& /*in*/) {}

 protected:
  CoverageIndex index_;
};

/// The sum of a seed's distances to all others: the paper's avg times n - 1, which ranks alike and stays
/// whole. An update costs one pass over the index at most, however many seeds are new.
class SummedDistances final : public DistanceScores {
 public:
  [[nodiscard]] std::string_view name() const override { return "avg"; }
  std::span<const std::uint64_t> scores() override;

 private:
  /// Per seed i, the sum of |d_i & d_k| over all seeds k.
  std::vector<std::uint64_t> overlaps_;
  std::vector<std::uint64_t> sums_;
};

/// A seed's distance to the farthest other. Each new seed costs a pass over the columns of its differences,
/// so a resume takes the old seeds' scores from the saved state, and a first load starts from the outliers.
class GreatestDistances final : public DistanceScores {
 public:
  /// Unless `exact`, a first load compares the seeds with at most this many outliers. In a queue that has no
  /// real ones, a score may then be a little too low.
  static constexpr std::size_t kMostOutliers = 256;

  explicit GreatestDistances(bool exact = true) : exact_{exact} {}

  [[nodiscard]] std::string_view name() const override { return "max"; }
  std::span<const std::uint64_t> scores() override;

  void save(StateWriter& out) const override;
  void load(StateReader& in) override;

 private:
  void grow();
  /// When all seeds are pending. `rows` are their differences.
  void compare_outliers(std::span<const std::vector<std::uint32_t>> rows);
  /// Compares `seed` with the slots before `end`.
  void compare(Slot seed, std::span<const std::uint32_t> differences, Slot end);

  bool exact_;
  std::vector<std::uint64_t> greatest_;
  std::vector<Slot> farthest_;
  /// Ascending: seeds that may not have been compared with all others. Any two of the rest have been.
  std::vector<Slot> pending_;
  /// Only kept for its capacity.
  std::vector<std::uint64_t> overlaps_;
};

}  // namespace beagle
