#pragma once

#include <chrono>
#include <cstdint>

namespace beagle {

/// A campaign's time. Durations come from the steady clock, so setting the date changes none of them.
class CampaignClock {
 public:
  using Duration = std::chrono::steady_clock::duration;

  /// Since this start.
  [[nodiscard]] Duration elapsed() const { return std::chrono::steady_clock::now() - start_; }
  /// Earlier starts included.
  [[nodiscard]] std::chrono::milliseconds run_time() const {
    return earlier_ + std::chrono::duration_cast<std::chrono::milliseconds>(elapsed());
  }
  void set_earlier_run_time(std::chrono::milliseconds earlier) { earlier_ = earlier; }

  [[nodiscard]] static std::int64_t unix_time() {
    return std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::chrono::milliseconds earlier_{0};
};

}  // namespace beagle
