#pragma once

#include <chrono>
#include <optional>

#include "engine/coverage/seen_coverage.h"
#include "engine/findings/findings.h"

namespace beagle {

/// What repeated runs of one input showed.
struct Calibration {
  /// The first run that ended normally, with its trace, which is valid until the next calibration.
  RunResult result;
  /// Its coverage differs from run to run.
  bool variable = false;
  std::chrono::nanoseconds run_time{};
};

/// Runs an input several times, to find the edges that vary by themselves.
class Calibrator {
 public:
  Calibrator(Runner& runner, SeenCoverage& seen, Findings& findings, Statistics& statistics,
             const Tuning& tuning)
      : runner_{runner}, seen_{seen}, findings_{findings}, statistics_{statistics}, tuning_{tuning} {}

  /// Adds the input's coverage to what has been seen, and marks the edges that vary as unstable. Crashes and
  /// timeouts are judged as coming from `origin`. Gives nothing if no run ended normally.
  std::optional<Calibration> calibrate(ByteView input, const Origin& origin);

 private:
  void run_copies(ByteView input, const Origin& origin, std::uint32_t count,
                  std::optional<Calibration>& so_far);

  Runner& runner_;
  SeenCoverage& seen_;
  Findings& findings_;
  Statistics& statistics_;
  const Tuning& tuning_;
  Batch batch_;
  std::vector<Hit> reference_;
};

/// AFL's automatic timeout, from the mean and the longest run time of the seeds.
[[nodiscard]] std::chrono::milliseconds automatic_timeout(std::chrono::nanoseconds mean,
                                                          std::chrono::nanoseconds slowest);

/// Calls `visit(edge, bucket in a, bucket in b)` for each edge that either trace hits; 0 stands for no hit.
template <typename Visit>
void compare_traces(Trace a, Trace b, Visit visit) {
  auto in_a = a.begin();
  auto in_b = b.begin();
  while (in_a != a.end() || in_b != b.end()) {
    const std::uint32_t edge_a = in_a == a.end() ? UINT32_MAX : edge_of(*in_a);
    const std::uint32_t edge_b = in_b == b.end() ? UINT32_MAX : edge_of(*in_b);
    const std::uint8_t bucket_a = edge_a <= edge_b ? bucket_of(*in_a++) : 0;
    const std::uint8_t bucket_b = edge_b <= edge_a ? bucket_of(*in_b++) : 0;
    visit(std::min(edge_a, edge_b), bucket_a, bucket_b);
  }
}

}  // namespace beagle
