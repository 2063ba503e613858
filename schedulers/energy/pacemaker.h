#pragma once

#include <chrono>
#include <functional>
#include <utility>

namespace beagle {

/// MOPT's pacemaker (-L): turns the deterministic stages off for good once finds have dried up.
class Pacemaker {
 public:
  using Minutes = std::chrono::duration<double, std::ratio<60>>;
  using Clock = std::function<std::chrono::steady_clock::time_point()>;

  /// A patience of 0 turns them off from the start.
  explicit Pacemaker(Minutes patience, Clock clock = std::chrono::steady_clock::now)
      : patience_{patience}, clock_{std::move(clock)}, last_news_{clock_()} {}

  /// On a find or a unique crash.
  void report_news() { last_news_ = clock_(); }

  /// The wait starts only with the campaign's first find.
  [[nodiscard]] bool has_run_out(bool any_find) const {
    return patience_ == Minutes::zero() || (any_find && clock_() - last_news_ >= patience_);
  }

  [[nodiscard]] Minutes patience() const { return patience_; }

 private:
  Minutes patience_;
  Clock clock_;
  std::chrono::steady_clock::time_point last_news_;
};

}  // namespace beagle
