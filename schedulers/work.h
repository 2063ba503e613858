#pragma once

#include <cmath>
#include <cstdint>

namespace beagle {

/// Work stands for time in budgets, since no clock may enter a decision. A run's work is its cost, of which
/// a unit takes a few nanoseconds, and a little for resetting the target and reading its map.
[[nodiscard]] constexpr std::uint64_t work_of_run(std::uint64_t cost) { return cost + 500; }

/// The work of a typical run: the geometric mean over the queue, which a few very slow entries do not sway.
class TypicalWork {
 public:
  void add(std::uint64_t cost) {
    sum_of_logs_ += std::log(static_cast<double>(work_of_run(cost)));
    ++count_;
  }

  /// Needs an add(), as pace() does.
  [[nodiscard]] double work() const { return std::exp(sum_of_logs_ / count_); }
  /// How many runs of `cost` fit in a typical one.
  [[nodiscard]] double pace(std::uint64_t cost) const {
    return work() / static_cast<double>(work_of_run(cost));
  }

 private:
  double sum_of_logs_ = 0;
  double count_ = 0;
};

}  // namespace beagle
