#include "engine/findings/assessor.h"

#include <algorithm>
#include <bit>

namespace beagle {

void Assessor::assess(const Batch& batch, const OriginOf& origin_of, std::vector<Gain>& gains) {
  const std::span<const RunResult> results = batch.results();
  const std::uint64_t first_run = evaluator_.runs() - std::min(evaluator_.runs(), results.size()) + 1;
  const auto candidate = [&](std::size_t i) {
    return Candidate{batch.input(i), results[i], origin_of(i), first_run + i};
  };
  const Objective objective = evaluator_.objective();
  const std::size_t first = gains.size();
  gains.resize(results.size());
  novel_.clear();

  // Crashes go first: calibrating a find runs another batch, after which their sequences cannot be traced.
  for (std::size_t i = first; i < results.size(); ++i) {
    if (objective.is_finding(results[i])) {
      gains[i].unique_crash = findings_.judge(candidate(i), i);
    } else if (results[i].novel && objective.explores(results[i])) {
      novel_.push_back(i);
    }
  }
  for (const std::size_t i : novel_) {
    if (!batch.input(i).empty() && evaluator_.feedback().is_new(results[i]))
      gains[i] = assess_novel(candidate(i));
  }
}

/// What cannot be reached without force stays new for ever, and is tried ever more rarely.
bool Assessor::deserves_repair(const RunResult& forced) {
  if (evaluator_.objective().is_finding(forced)) {
    // Two bugs may crash on one set of edges.
    constexpr std::uint64_t kRepeatsPerRepair = 32;
    if (!forced_findings_.is_new(forced.trace)) return ++repeated_findings_ % kRepeatsPerRepair == 0;
    forced_findings_.add(forced.trace);
    return true;
  }
  if (!forced.novel || !evaluator_.feedback().is_new(forced)) return false;
  const auto is_new = [&](Hit hit) {
    return (evaluator_.seen().buckets(edge_of(hit)) & bucket_of(hit)) == 0;
  };
  for (const Trace hits : {forced.trace, forced.features}) {
    const auto due = [&](Hit hit) { return is_new(hit) && std::has_single_bit(++sightings_[hit]); };
    if (std::ranges::count_if(hits, due) > 0) return true;
  }
  return false;
}

void Assessor::assess_forced(const Batch& batch, const OriginOf& origin_of, std::vector<Gain>& gains) {
  for (std::size_t i = gains.size(); i < batch.results().size(); ++i) {
    gains.emplace_back();
    const RunResult& result = batch.results()[i];
    const bool repairs = deserves_repair(result);
    // A crash may need no repair.
    if (!repairs && result.outcome != Outcome::kCrash) continue;
    repaired_.clear();
    if (repairs) {
      repaired_.add(checksums_.repair(batch.input(i)));
    } else {
      repaired_.add(batch.input(i));
    }
    evaluator_.run(repaired_, Detail::kNovelty);
    repaired_gains_.clear();
    assess(
        repaired_, [&](std::size_t) { return origin_of(i); }, repaired_gains_);
    if (!repaired_gains_.empty()) gains.back() = repaired_gains_.front();
    if (repairs && result.outcome == Outcome::kCrash)
      gains.back().unique_crash |= follow_up({batch.input(i), result, origin_of(i), evaluator_.runs()});
  }
}

bool Assessor::follow_up(const Candidate& forced) {
  const auto run_fresh = [&](ByteView input) {
    return evaluator_.confirm(evaluator_.as_run(input), {.outcome = Outcome::kCrash, .trace = {}});
  };
  const ByteView repaired = repaired_.input(0);
  if (repaired_.results().empty()) {  // The campaign is over, and only a confirmation may still run.
    const std::optional<RunResult> fresh = run_fresh(repaired);
    return fresh && findings_.record_fresh({evaluator_.as_run(repaired), *fresh, forced.origin, forced.run});
  }
  if (repaired_.results()[0].outcome != Outcome::kOk) return false;
  // If the same force shows nothing in a fresh process, then it was not the force that made it crash.
  if (const Checksums::Forcing forcing{checksums_};
      run_fresh(forced.input).value_or(forced.result).outcome == Outcome::kCrash) {
    return false;
  }
  return findings_.judge({repaired, forced.result, forced.origin, forced.run}, 0);
}

Gain Assessor::assess_novel(const Candidate& candidate) {
  // An import's finder has paid for the fresh process already.
  const bool vouched = candidate.origin.confirmed_path == candidate.result.path_hash;
  std::optional<RunResult> fresh =
      vouched ? candidate.result : evaluator_.confirm_in_place(candidate.input, candidate.result);
  const ByteView bytes = evaluator_.as_run(candidate.input);
  if (!fresh) fresh = evaluator_.confirm(bytes, candidate.result);
  if (!fresh) return {};
  const Candidate confirmed{bytes, *fresh, candidate.origin, candidate.run};
  if (!evaluator_.objective().explores(*fresh)) {
    evaluator_.feedback().settle(candidate.result, candidate.result);
    return {.unique_crash = findings_.record_fresh(confirmed)};
  }

  const Novelty novelty = evaluator_.feedback().settle(candidate.result, *fresh);
  if (novelty == Novelty::kNone) return {};
  Origin origin = candidate.origin;
  origin.confirmed_path = fresh->path_hash;
  findings_.record_fresh(confirmed);  // Under -C a find is a crash too.
  // Two processes that agree on every edge have shown as much as AFL's eight runs nearly always do.
  std::optional<Calibration> calibration;
  if (tuning_.calibrate_every_find || fresh->path_hash != candidate.result.path_hash)
    calibration = calibrate(candidate.input, candidate.origin);
  const bool new_edge = novelty == Novelty::kNewEdge;
  corpus_.add_find(origin, candidate.run, evaluator_.as_test(candidate.input), candidate.result,
                   calibration && calibration->variable, new_edge);
  return {.find = true, .new_edge = new_edge};
}

std::optional<Calibration> Assessor::calibrate(ByteView input, const Origin& origin) {
  return evaluator_.calibrate(input, tuning_.calibration_runs, tuning_.variable_calibration_runs,
                              [&](const RunResult& result, std::size_t index) {
                                findings_.judge({input, result, origin, evaluator_.runs()}, index);
                              });
}

}  // namespace beagle
