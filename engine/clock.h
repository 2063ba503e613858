#pragma once

#include <chrono>
#include <cstdint>
#include <ctime>
#include <optional>

namespace beagle {

/// A campaign's time. Durations come from the steady clock, so setting the date changes none of them.
class CampaignClock {
 public:
  using Duration = std::chrono::steady_clock::duration;

  /// Since this start.
  [[nodiscard]] Duration elapsed() const {
    return stopped_at_.value_or(std::chrono::steady_clock::now() - start_);
  }
  void stop() { stopped_at_ = elapsed(); }
  /// Earlier starts included.
  [[nodiscard]] std::chrono::milliseconds run_time() const {
    return earlier_ + std::chrono::duration_cast<std::chrono::milliseconds>(elapsed());
  }
  void set_earlier_run_time(std::chrono::milliseconds earlier) { earlier_ = earlier; }
  /// In Unix seconds.
  [[nodiscard]] std::int64_t start_date() const { return start_date_; }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::int64_t start_date_ = std::time(nullptr);
  std::chrono::milliseconds earlier_{0};
  std::optional<Duration> stopped_at_;
};

}  // namespace beagle
