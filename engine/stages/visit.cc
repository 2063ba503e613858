#include "engine/stages/visit.h"

#include <algorithm>

namespace beagle {
namespace {

/// AFL's patience.
constexpr std::uint32_t kMaxTimeoutsInARow = 251;
/// The first batch of an entry that is new or known to time out. A batch cannot be taken back, so they
/// grow from here.
constexpr std::size_t kCautiousBatch = 64;

}  // namespace

Visit::Visit(Workbench& bench, Entry& entry)
    : bench_{bench},
      entry_{entry},
      wants_paths_{bench.schedulers.seed->wants_paths() || bench.schedulers.energy->wants_paths()},
      tally_{.seed = entry.id},
      pace_{entry.fuzzed && !entry.times_out ? wire::kMaxBatchInputs : kCautiousBatch} {}

void Visit::begin_stage(Stage stage, std::uint64_t total) {
  bench_.statistics.stage = stage;
  bench_.statistics.stage_done = 0;
  bench_.statistics.stage_total = total;
}

void Visit::begin_batch() {
  batch().clear();
  batch_limit_ = std::clamp<std::uint64_t>(bench_.runner.runs_left(), 1, pace_);
}

std::span<const Verdict> Visit::run(Detail detail, const OriginOf& origin_of) {
  const std::span<const Verdict> verdicts =
      execute(wants_paths_ ? std::max(detail, Detail::kPathHash) : detail, origin_of, Purpose::kFuzz);
  count_finds(verdicts);
  return verdicts;
}

void Visit::probe(Detail detail, const OriginOf& origin_of, bool judge) {
  const StageReport before = tally_;
  count_finds(execute(detail, origin_of, judge ? Purpose::kProbe : Purpose::kProbeUnjudged));
  tally_ = before;
}

/// A slow target would take minutes over a batch, with its crashes unsaved and the screen still. So it gets
/// the batch in pieces. Their size comes from the clock, but they find exactly what the whole batch would.
/// Only a scheduler that counts paths could tell the difference, and under one the batch stays whole.
std::span<const Verdict> Visit::execute(Detail detail, const OriginOf& origin_of, Purpose purpose) {
  Runner& runner = bench_.runner;
  if (batch().size() == pace_ && !entry_.times_out) pace_ *= 4;
  if (batch().size() <= runner.runs_per_heartbeat() || wants_paths_) {
    return execute_piece(batch(), detail, origin_of, purpose);
  }

  Batch& piece = bench_.piece;
  bench_.verdicts.clear();
  for (std::size_t first = 0; first < batch().size() && !abandoned_ && !runner.interrupted();
       first += piece.size()) {
    piece.clear();
    const std::size_t end = std::min(batch().size(), first + runner.runs_per_heartbeat());
    for (std::size_t i = first; i < end; ++i) piece.add(batch().input(i));
    const std::span<const Verdict> verdicts = execute_piece(
        piece, detail, [&](std::size_t i) { return origin_of(first + i); }, purpose);
    bench_.verdicts.insert(bench_.verdicts.end(), verdicts.begin(), verdicts.end());
    for (const RunResult& result : piece.results()) batch().add_result(result);
  }
  return bench_.verdicts;
}

std::span<const Verdict> Visit::execute_piece(Batch& piece, Detail detail, const OriginOf& origin_of,
                                              Purpose purpose) {
  if (bench_.before_batch) bench_.before_batch();
  bench_.runner.run(piece, detail, bench_.statistics.stage);
  bench_.statistics.stage_done += piece.results().size();
  if (bench_.observer.take_skip_request()) abandoned_ = true;
  count_timeouts(piece.results());
  if (purpose == Purpose::kFuzz && wants_paths_) report_paths();
  if (purpose == Purpose::kProbeUnjudged) return {};
  return bench_.triage.judge(piece, origin_of);
}

std::optional<RunResult> Visit::run_unchanged() {
  begin_batch();
  batch().add(entry_.bytes);
  probe(
      Detail::kTrace, [&](std::size_t) { return Origin{.parent = entry_.id}; }, true);
  if (batch().results().empty() || batch().results()[0].outcome != Outcome::kOk) return std::nullopt;
  return batch().results()[0];
}

void Visit::report_paths() {
  bench_.path_hashes.clear();
  for (const RunResult& result : batch().results()) bench_.path_hashes.push_back(result.path_hash);
  for (QueueObserver* scheduler :
       std::initializer_list<QueueObserver*>{bench_.schedulers.seed.get(), bench_.schedulers.energy.get()}) {
    if (scheduler->wants_paths()) scheduler->report_paths(entry_.id, bench_.path_hashes);
  }
}

void Visit::count_finds(std::span<const Verdict> verdicts) {
  StageYield& yield = bench_.statistics.stages[static_cast<std::size_t>(bench_.statistics.stage)];
  for (std::size_t i = 0; i < verdicts.size(); ++i) {
    if (!verdicts[i].find && !verdicts[i].unique_crash) continue;
    ++yield.finds;
    tally_.unique_crashes += verdicts[i].unique_crash;
    tally_.finds += verdicts[i].find;
    if (verdicts[i].find) tally_.last_find_run = tally_.runs + i + 1;
  }
  tally_.runs += verdicts.size();
}

void Visit::count_timeouts(std::span<const RunResult> results) {
  for (const RunResult& result : results) {
    if (result.outcome != Outcome::kTimeout) {
      timeouts_in_a_row_ = 0;
      continue;
    }
    if (++timeouts_in_a_row_ > kMaxTimeoutsInARow) abandoned_ = true;
    // One timeout may be the machine's fault, and should not change the course of a campaign.
    if ((++timeouts_ == 1 && !entry_.times_out) || !bench_.tuning.ration_timeouts) continue;
    entry_.timeout_debt += bench_.runner.runs_per_timeout();
    entry_.times_out = true;
    abandoned_ = true;
  }
}

void Visit::report(StageKind kind) {
  if (tally_.runs == 0) return;
  tally_.stage = kind;
  bench_.schedulers.seed->report_stage(tally_);
  bench_.schedulers.energy->report_stage(tally_);
  tally_ = {.seed = entry_.id};
}

bool Visit::forgo(std::uint64_t planned) {
  const bool all = entry_.timeout_debt > planned;
  entry_.timeout_debt -= std::min(entry_.timeout_debt, planned);
  return all;
}

}  // namespace beagle
