#include "engine/findings/assessor.h"

#include <algorithm>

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
  corpus_.add_find(origin, candidate.run, candidate.input, candidate.result,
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
