#include "engine/findings/triage.h"

#include <algorithm>

namespace beagle {

std::span<const Verdict> Triage::judge(const Batch& batch, const OriginOf& origin_of) {
  const std::span<const RunResult> results = batch.results();
  const std::uint64_t first_run = statistics_.runs - std::min(statistics_.runs, results.size()) + 1;
  const auto candidate = [&](std::size_t i) {
    return Candidate{batch.input(i), results[i], origin_of(i), first_run + i};
  };
  verdicts_.assign(results.size(), {});
  novel_.clear();

  // Crashes go first: calibrating a find runs another batch, after which their sequences cannot be traced.
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (results[i].outcome != Outcome::kOk) {
      verdicts_[i].unique_crash = findings_.judge(candidate(i), i);
    } else if (results[i].novel) {
      novel_.push_back(i);
    }
  }
  for (const std::size_t i : novel_) {
    if (batch.input(i).empty() || seen_.novelty(results[i].trace) == Novelty::kNone) continue;
    verdicts_[i] = judge_novel(candidate(i));
  }
  return verdicts_;
}

Verdict Triage::judge_novel(const Candidate& candidate) {
  const ByteView bytes = runner_.as_run(candidate.input);
  // An import's finder has paid for the fresh process already.
  const bool vouched = candidate.origin.confirmed_path == candidate.result.path_hash;
  const std::optional<RunResult> fresh =
      vouched ? candidate.result : runner_.confirm(bytes, candidate.result);
  if (!fresh) return {};
  if (fresh->outcome != Outcome::kOk) {
    ++(fresh->outcome == Outcome::kCrash ? statistics_.total_crashes : statistics_.total_timeouts);
    seen_.add(candidate.result.trace);
    return {.unique_crash = findings_.record_confirmed({bytes, *fresh, candidate.origin, candidate.run})};
  }

  const Novelty novelty = settle_novelty(candidate.result.trace, fresh->trace);
  if (novelty == Novelty::kNone) return {};
  Origin origin = candidate.origin;
  origin.confirmed_path = fresh->path_hash;
  findings_.note_find({bytes, *fresh, candidate.origin, candidate.run});
  // Two processes that agree on every edge have shown as much as AFL's eight runs nearly always do.
  std::optional<Calibration> calibration;
  if (tuning_.calibrate_every_find || fresh->path_hash != candidate.result.path_hash) {
    calibration = calibrator_.calibrate(candidate.input, candidate.origin);
  }
  const bool new_edge = novelty == Novelty::kNewEdge;
  statistics_.edges_found = seen_.edges_seen();
  corpus_.add_find(origin, candidate.run, candidate.input, candidate.result,
                   calibration && calibration->variable, new_edge);
  return {.find = true, .new_edge = new_edge};
}

/// Adds `observed` to the coverage seen, and gives the part of its novelty that `fresh` repeats. What does
/// not repeat is marked unstable, or it would cost a fresh process each time it showed.
Novelty Triage::settle_novelty(Trace observed, Trace fresh) {
  Novelty repeated = Novelty::kNone;
  compare_traces(observed, fresh, [&](std::uint32_t edge, std::uint8_t bucket, std::uint8_t fresh_bucket) {
    const std::uint8_t seen = seen_.buckets(edge);
    if ((bucket & ~seen) == 0) return;
    if (seen == 0 && fresh_bucket != 0) repeated = Novelty::kNewEdge;
    if (bucket == fresh_bucket) {
      repeated = std::max(repeated, Novelty::kNewCount);
    } else {
      seen_.mark_unstable(edge);
    }
  });
  seen_.add(observed);
  return repeated;
}

}  // namespace beagle
