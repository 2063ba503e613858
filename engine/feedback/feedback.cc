#include "engine/feedback/feedback.h"

#include <algorithm>

namespace beagle {
namespace {

/// AFL's: an edge, or a bucket of its count, that no run has had.
class EdgeFeedback : public Feedback {
 public:
  explicit EdgeFeedback(SeenCoverage& seen) : seen_{seen} {}

  [[nodiscard]] bool is_new(const RunResult& run) const override {
    return seen_.novelty(run.trace) != Novelty::kNone;
  }

  /// What does not repeat is marked unstable, or it would cost a fresh process each time it showed.
  Novelty settle(const RunResult& observed, const RunResult& fresh) override {
    Novelty repeated = Novelty::kNone;
    compare_traces(observed.trace, fresh.trace,
                   [&](std::uint32_t edge, std::uint8_t bucket, std::uint8_t again) {
                     const std::uint8_t seen = seen_.buckets(edge);
                     if ((bucket & ~seen) == 0) return;
                     if (seen == 0 && again != 0) repeated = Novelty::kNewEdge;
                     if (bucket == again) {
                       repeated = std::max(repeated, Novelty::kNewCount);
                     } else {
                       seen_.mark_unstable(edge);
                     }
                   });
    seen_.add(observed.trace);
    return repeated;
  }

 private:
  SeenCoverage& seen_;
};

class AnyFeedback : public Feedback {
 public:
  explicit AnyFeedback(SeenCoverage& seen) { kinds_.push_back(std::make_unique<EdgeFeedback>(seen)); }

  [[nodiscard]] bool is_new(const RunResult& run) const override {
    return std::ranges::any_of(kinds_, [&](const auto& kind) { return kind->is_new(run); });
  }

  Novelty settle(const RunResult& observed, const RunResult& fresh) override {
    Novelty most = Novelty::kNone;
    for (const auto& kind : kinds_) most = std::max(most, kind->settle(observed, fresh));
    return most;
  }

 private:
  std::vector<std::unique_ptr<Feedback>> kinds_;
};

}  // namespace

std::unique_ptr<Feedback> make_feedback(SeenCoverage& seen) { return std::make_unique<AnyFeedback>(seen); }

}  // namespace beagle
