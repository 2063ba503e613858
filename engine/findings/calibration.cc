#include "engine/findings/calibration.h"

#include <algorithm>

namespace beagle {

using namespace std::chrono_literals;

std::optional<Calibration> Calibrator::calibrate(ByteView input, const Origin& origin) {
  std::optional<Calibration> calibration;
  run_copies(input, origin, tuning_.calibration_runs, calibration);
  if (calibration && calibration->variable) {
    run_copies(input, origin, tuning_.variable_calibration_runs - tuning_.calibration_runs, calibration);
  }
  return calibration;
}

void Calibrator::run_copies(ByteView input, const Origin& origin, std::uint32_t count,
                            std::optional<Calibration>& so_far) {
  // Large inputs take more than one batch.
  for (; count > 0; count -= static_cast<std::uint32_t>(batch_.size())) {
    batch_.clear();
    while (batch_.size() < count && !batch_.full()) batch_.add(input);
    const auto start = std::chrono::steady_clock::now();
    runner_.run(batch_, Detail::kTrace, Stage::kCalibrate);
    const auto run_time = (std::chrono::steady_clock::now() - start) / batch_.size();

    for (std::size_t i = 0; i < batch_.results().size(); ++i) {
      const RunResult& result = batch_.results()[i];
      if (result.outcome != Outcome::kOk) {
        findings_.judge({input, result, origin, statistics_.runs}, i);
      } else if (!so_far) {
        reference_.assign(result.trace.begin(), result.trace.end());
        so_far = {.result = result, .run_time = run_time};
        so_far->result.trace = reference_;
        seen_.add(reference_);
      } else if (result.path_hash != so_far->result.path_hash) {
        so_far->variable = true;
        compare_traces(reference_, result.trace, [&](std::uint32_t edge, std::uint8_t a, std::uint8_t b) {
          if (a != b) seen_.mark_unstable(edge);
        });
      }
    }
  }
}

std::chrono::milliseconds automatic_timeout(std::chrono::nanoseconds mean, std::chrono::nanoseconds slowest) {
  const int factor = mean > 50ms ? 2 : mean > 10ms ? 3 : 5;
  return std::min(1000ms, (std::max(factor * mean, slowest) / 20ms + 1) * 20ms);
}

}  // namespace beagle
