#pragma once

#include <algorithm>
#include <chrono>

namespace beagle {

/// Holds one kind of work to one part in `parts` of the time. Unused time is saved up, as far as `burst`.
class TimeShare {
 public:
  using Clock = std::chrono::steady_clock;

  TimeShare(int parts, Clock::duration burst, Clock::time_point saving_since = Clock::time_point::min())
      : parts_{parts}, burst_{burst}, next_{saving_since} {}

  [[nodiscard]] bool allows() const { return Clock::now() >= next_; }
  /// For work that began at `start` and has just ended.
  void charge(Clock::time_point start) { charge(start, Clock::now() - start); }
  void charge(Clock::time_point start, Clock::duration took) {
    next_ = std::max(next_, start - parts_ * burst_) + parts_ * took;
  }

 private:
  int parts_;
  Clock::duration burst_;
  Clock::time_point next_;
};

}  // namespace beagle
