#include "engine/stages/visit.h"

#include <algorithm>

namespace beagle {
namespace {

/// AFL's patience.
constexpr std::uint32_t kMaxTimeoutsInARow = 251;
/// The first batch of an entry that is new or known to time out. A batch cannot be taken back, so they
/// grow from here.
constexpr std::size_t kCautiousBatch = 64;
/// What a program does about a wrong sum needs fuzzing too.
constexpr std::uint64_t kVisitsPerUnforced = 16;

}  // namespace

Visit::Visit(Evaluator& evaluator, Assessor& assessor, Corpus& corpus, Schedulers& schedulers, Tokens& tokens,
             Rng& rng, Housekeeper& housekeeper, const Tuning& tuning)
    : evaluator_{evaluator},
      assessor_{assessor},
      corpus_{corpus},
      schedulers_{schedulers},
      tokens_{tokens},
      rng_{rng},
      housekeeper_{housekeeper},
      tuning_{tuning},
      wants_paths_{schedulers.seed->wants_paths() || schedulers.energy->wants_paths()} {
  evaluator.constrain(batch_);
}

void Visit::start(Entry& entry, bool planned) {
  entry_ = &entry;
  evaluator_.use_head(entry.head);
  planned_ = planned;
  abandoned_ = false;
  ++visits_;
  lengths_.clear();
  tally_ = {.seed = entry.id};
  pace_ = entry.fuzzed && !slowness_[entry].times_out ? wire::kMaxBatchInputs : kCautiousBatch;
  timeouts_ = timeouts_in_a_row_ = 0;
}

void Visit::begin(const Operation& operation) {
  if (operation.kind != tally_.stage) report();
  tally_.stage = operation.kind;
  operation_ = operation.name;
}

void Visit::begin_batch() {
  batch_.clear();
  evaluator_.lend_room(batch_);
  batch_limit_ = std::clamp<std::uint64_t>(evaluator_.runs_left(), 1, pace_);
}

std::span<const Gain> Visit::run(Detail detail, const OriginOf& origin_of) {
  const std::uint64_t work_before = evaluator_.work();
  execute(wants_paths_ ? std::max(detail, Detail::kPathHash) : detail, origin_of,
          {.past_checksums = true, .with_paths = wants_paths_});
  for (std::size_t i = 0; i < gains_.size(); ++i) {
    tally_.unique_crashes += gains_[i].unique_crash;
    tally_.finds += gains_[i].find;
    tally_.edge_finds += gains_[i].new_edge;
    if (gains_[i].find) tally_.last_find_run = tally_.runs + i + 1;
  }
  tally_.runs += gains_.size();
  charge(evaluator_.work() - work_before);
  return gains_;
}

void Visit::explore(Detail detail, Bytes* own_seen) {
  execute(detail, {}, {.past_checksums = true, .own_seen = own_seen});
}

void Visit::probe(Detail detail, bool assessed) { execute(detail, {}, {.assessed = assessed}); }

void Visit::advance(Detail detail, Manner manner) {
  std::optional<Checksums::Forcing> forcing;
  if (manner.past_checksums) forcing.emplace(checksums());
  if (manner.own_seen != nullptr) evaluator_.seen().swap_edges(*manner.own_seen);
  evaluator_.advance(batch_, detail, operation_);
  if (manner.own_seen != nullptr) evaluator_.seen().swap_edges(*manner.own_seen);
}

/// Each piece is assessed at once, or a slow target's crashes would stay unsaved for minutes. But the pieces'
/// sizes come from the clock, and a scheduler that counts paths could tell: it hears of the whole batch
/// before any find.
void Visit::execute(Detail detail, const OriginOf& origin_of, Manner manner) {
  manner.past_checksums &= !checksums().sites().empty() && visits_ % kVisitsPerUnforced != 0;
  const auto assess = manner.past_checksums ? &Assessor::assess_forced : &Assessor::assess;
  const OriginOf plain = [this](std::size_t) { return origin(); };
  if (batch_.size() == pace_ && !slowness_[*entry_].times_out) pace_ *= 4;
  gains_.clear();
  for (bool more = true; more;) {
    evaluator_.use_head({});
    if (!housekeeper_.between_batches()) abandon();
    evaluator_.use_head(entry_->head);
    const std::size_t first = batch_.results().size();
    advance(detail, manner);
    count_timeouts(batch_.results().subspan(first));
    more = batch_.results().size() < batch_.size() && !abandoned_ && !evaluator_.interrupted();
    if (manner.with_paths && more) continue;
    if (manner.with_paths) report_paths();
    if (manner.assessed) (assessor_.*assess)(batch_, origin_of ? origin_of : plain, gains_);
  }
  const auto kept = std::ranges::count_if(gains_, [](Gain gain) { return gain.find || gain.unique_crash; });
  evaluator_.yield_of(operation_).finds += static_cast<std::uint64_t>(kept);
}

std::optional<RunResult> Visit::run_unchanged() { return run_one(entry_->bytes, {}); }

std::optional<RunResult> Visit::explore_one(ByteView input) {
  return run_one(input, {.past_checksums = true});
}

std::optional<RunResult> Visit::run_one(ByteView input, Manner manner) {
  begin_batch();
  batch_.add(input);
  const bool unchanged = input.data() == entry_->bytes.data();
  execute(
      Detail::kTrace, [&](std::size_t) { return unchanged ? Origin{.parent = entry_->id} : origin(); },
      manner);
  if (batch_.results().empty() || !evaluator_.objective().explores(batch_.results()[0])) return std::nullopt;
  return batch_.results()[0];
}

double Visit::growth_of(std::size_t index) const {
  return static_cast<double>(batch_.input(index).size() * work_of(batch_.results()[index])) /
         static_cast<double>(entry_->bytes.size() * work_of_run(entry_->cost));
}

void Visit::report_paths() {
  path_hashes_.clear();
  for (const RunResult& result : batch_.results()) path_hashes_.push_back(result.path_hash);
  for (QueueObserver* scheduler :
       std::initializer_list<QueueObserver*>{schedulers_.seed.get(), schedulers_.energy.get()}) {
    if (scheduler->wants_paths()) scheduler->report_paths(entry_->id, path_hashes_);
  }
}

void Visit::count_timeouts(std::span<const RunResult> results) {
  for (const RunResult& result : results) {
    if (result.outcome != Outcome::kTimeout) {
      timeouts_in_a_row_ = 0;
      continue;
    }
    if (++timeouts_in_a_row_ > kMaxTimeoutsInARow) abandoned_ = true;
    Slowness& slowness = slowness_[*entry_];
    // One timeout may be the machine's fault, and should not change the course of a campaign.
    if ((++timeouts_ == 1 && !slowness.times_out) || !tuning_.ration_timeouts) continue;
    slowness.debt += evaluator_.runs_per_timeout();
    slowness.times_out = true;
    abandoned_ = true;
  }
}

void Visit::report() {
  if (tally_.runs == 0) return;
  const auto event = planned_ ? &QueueObserver::report_stage : &QueueObserver::report_catch_up;
  (*schedulers_.seed.*event)(tally_);
  (*schedulers_.energy.*event)(tally_);
  schedulers_.mutation->report_stage(tally_, rng_);
  tally_ = {.seed = entry_->id, .stage = tally_.stage};
}

void Visit::pay_debt(const VisitPlan& plan) {
  const std::uint64_t planned = plan.havoc_runs + std::uint64_t{plan.splice_attempts} * plan.splice_runs;
  std::uint64_t& debt = slowness_[*entry_].debt;
  if (debt > planned) abandon();
  debt -= std::min(debt, planned);
}

}  // namespace beagle
