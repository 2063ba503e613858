#include "engine/feedback/feedback.h"

#include <algorithm>

#include "base/wire/features.h"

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

/// The run's features that lie in `region`.
Trace features_in(const RunResult& run, wire::Region region) {
  return hits_between(run.features, region.first, region.end());
}

/// libFuzzer's extra counters, with which a harness says what else matters to it. They are bucketed as edges
/// are.
class CounterFeedback : public Feedback {
 public:
  explicit CounterFeedback(SeenCoverage& seen) : seen_{seen} {}

  [[nodiscard]] bool is_new(const RunResult& run) const override {
    return seen_.novelty(features_in(run, wire::kExtraCounters)) != Novelty::kNone;
  }

  Novelty settle(const RunResult& observed, const RunResult& fresh) override {
    Novelty repeated = Novelty::kNone;
    for (const Hit hit : features_in(observed, wire::kExtraCounters)) {
      if (seen_.add_feature(hit) && std::ranges::binary_search(fresh.features, hit))
        repeated = Novelty::kNewFeature;
    }
    return repeated;
  }

 private:
  SeenCoverage& seen_;
};

/// "Greater than before", for a region in which a run sets one counter, the higher the greater its value.
class MaximumFeedback : public Feedback {
 public:
  MaximumFeedback(SeenCoverage& seen, wire::Region region) : seen_{seen}, region_{region} {}

  [[nodiscard]] bool is_new(const RunResult& run) const override {
    return value_of(run) != 0 && seen_.buckets(value_of(run)) == 0;
  }

  /// All that is less counts as seen too, which is how the target knows not to tell of it.
  Novelty settle(const RunResult& observed, const RunResult& fresh) override {
    const bool repeated = is_new(observed) && is_new(fresh);
    for (std::uint32_t value = region_.first; value <= value_of(observed); ++value)
      seen_.add_feature(make_hit(value, 0xff));
    return repeated ? Novelty::kNewFeature : Novelty::kNone;
  }

 private:
  [[nodiscard]] std::uint32_t value_of(const RunResult& run) const {
    const Trace hits = features_in(run, region_);
    return hits.empty() ? 0 : edge_of(hits.back());
  }

  SeenCoverage& seen_;
  wire::Region region_;
};

/// A run that leaves blocks unfreed may have leaked them, and a replay under LeakSanitizer can tell. Such a
/// run is kept for that if it has an edge that no other such run had. Its feature never counts as seen, so
/// that the target tells of each.
class UnfreedFeedback : public Feedback {
 public:
  explicit UnfreedFeedback(const SeenCoverage& seen) : seen_{seen} {}

  [[nodiscard]] bool is_new(const RunResult& run) const override {
    const auto is_first = [&](Hit hit) { return edge_of(hit) >= edges_.size() || !edges_[edge_of(hit)]; };
    return counts(run) && std::ranges::any_of(run.trace, is_first);
  }

  /// A fresh process cannot repeat it, since it leaves behind whatever is set up on first use.
  Novelty settle(const RunResult& observed, const RunResult& /*fresh*/) override {
    if (!is_new(observed)) return Novelty::kNone;
    edges_.resize(std::max<std::size_t>(edges_.size(), edge_of(observed.trace.back()) + 1));
    for (const Hit hit : observed.trace) edges_[edge_of(hit)] = true;
    return Novelty::kNewFeature;
  }

 private:
  [[nodiscard]] bool counts(const RunResult& run) const {
    return run.left_unfreed_blocks() && seen_.buckets(wire::kUnfreed.first) == 0;
  }

  const SeenCoverage& seen_;
  std::vector<bool> edges_;
};

class AnyFeedback : public Feedback {
 public:
  explicit AnyFeedback(SeenCoverage& seen) {
    kinds_.push_back(std::make_unique<EdgeFeedback>(seen));
    kinds_.push_back(std::make_unique<CounterFeedback>(seen));
    kinds_.push_back(std::make_unique<MaximumFeedback>(seen, wire::kStackDepths));
    kinds_.push_back(std::make_unique<UnfreedFeedback>(seen));
  }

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
