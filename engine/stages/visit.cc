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

void Visit::execute(Detail detail) {
  bench_.runner.run(batch(), detail, bench_.statistics.stage);
  bench_.statistics.stage_done += batch().results().size();
  if (batch().size() == pace_ && !entry_.times_out) pace_ *= 4;
  if (bench_.observer.take_skip_request()) abandoned_ = true;
  count_timeouts();
}

std::span<const Verdict> Visit::run(Detail detail, const OriginOf& origin_of) {
  execute(wants_paths_ ? std::max(detail, Detail::kPathHash) : detail);
  if (wants_paths_) report_paths();
  const std::span<const Verdict> verdicts = bench_.triage.judge(batch(), origin_of);
  count_finds(verdicts);
  return verdicts;
}

void Visit::probe(Detail detail, const OriginOf& origin_of, bool judge) {
  execute(detail);
  if (!judge) return;
  const StageReport before = tally_;
  count_finds(bench_.triage.judge(batch(), origin_of));
  tally_ = before;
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

void Visit::count_timeouts() {
  for (const RunResult& result : batch().results()) {
    if (result.outcome != Outcome::kTimeout) {
      timeouts_in_a_row_ = 0;
      continue;
    }
    if (++timeouts_in_a_row_ > kMaxTimeoutsInARow) abandoned_ = true;
    // One timeout may be the machine's fault, and should not change the course of a campaign.
    if (++timeouts_ == 1 || !bench_.tuning.ration_timeouts) continue;
    const std::chrono::duration<double> lost = bench_.statistics.timeout;
    entry_.timeout_debt += static_cast<std::uint64_t>(lost.count() * bench_.statistics.runs_per_second);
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
