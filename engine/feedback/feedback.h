#pragma once

#include <memory>
#include <vector>

#include "engine/execution/batch.h"
#include "engine/feedback/seen_coverage.h"

namespace beagle {

/// One answer to "is this run worth keeping?". Each kind reads its own region of the map, and remembers what
/// it has seen in the SeenCoverage, so that the target can rule out nearly every run by itself.
class Feedback {
 public:
  virtual ~Feedback() = default;

  [[nodiscard]] virtual bool is_new(const RunResult& run) const = 0;
  /// Takes `observed` for seen, and gives the part of its novelty that `fresh`, a second run of the input,
  /// repeats.
  virtual Novelty settle(const RunResult& observed, const RunResult& fresh) = 0;
};

/// Every kind at once. `seen` must outlive it.
[[nodiscard]] std::unique_ptr<Feedback> make_feedback(SeenCoverage& seen);

/// The answer to "is this run a finding?". Ordinarily the runs that end go to the feedback, and crashes are
/// findings. -C swaps the two: the campaign explores the ways to crash, and a run that ends is of no
/// interest.
class Objective {
 public:
  explicit Objective(bool explores_crashes) : explored_{explores_crashes ? Outcome::kCrash : Outcome::kOk} {}

  [[nodiscard]] bool explores(const RunResult& run) const { return run.outcome == explored_; }
  [[nodiscard]] bool is_finding(const RunResult& run) const {
    return run.outcome != Outcome::kOk && !explores(run);
  }

 private:
  Outcome explored_;
};

}  // namespace beagle
