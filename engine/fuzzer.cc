#include "engine/fuzzer.h"

#include <algorithm>
#include <utility>

#include "engine/advice.h"
#include "engine/corpus/loader.h"

namespace beagle {
namespace {

using namespace std::chrono_literals;

constexpr auto kHeartbeatInterval = 200ms;
/// In percent.
constexpr double kLowStability = 90;
/// Checkpoints are as far apart as the options say, or more if they would take over one part in this many of
/// the time.
constexpr int kTimePerCheckpointTime = 200;

template <typename Save>
Bytes section(Save save) {
  StateWriter out;
  save(out);
  return out.bytes();
}

/// Hands a section of `state` to `load`, if there is one. The file's checksum has vouched for it.
template <typename Load>
void restore(const SavedState& state, const std::string& name, Load load) {
  const auto found = state.find(name);
  if (found == state.end()) return;
  StateReader in{found->second};
  load(in);
}

}  // namespace

Fuzzer::Fuzzer(const CampaignOptions& options, Schedulers& schedulers, CampaignObserver& observer,
               BugKeeper& bugs, Evaluator& evaluator, OutputFolder& folder, Tokens tokens,
               const CampaignClock& clock, std::uint64_t random_seed, const Aim* aim)
    : options_{options},
      schedulers_{schedulers},
      observer_{observer},
      bugs_{bugs},
      evaluator_{evaluator},
      folder_{folder},
      tokens_{std::move(tokens)},
      clock_{clock},
      tuning_{options.classic ? kClassicTuning : Tuning{}},
      random_seed_{random_seed},
      rng_{random_seed},
      archive_{folder, [this] { return status(); }, options.stores_queue},
      corpus_{archive_, schedulers, tuning_,
              [this](const Entry& entry, const RunResult& result) {
                observer_.queued(entry, result, evaluator_.mutant_runs());
              }},
      findings_{evaluator, archive_, options, tuning_, observer, bugs},
      assessor_{evaluator, corpus_, findings_, tuning_},
      visit_{evaluator, assessor_, corpus_, schedulers, tokens_, rng_, *this, tuning_},
      stages_{make_stages(visit_, options)},
      checks_{options, evaluator, corpus_, archive_, clock_, observer, bugs, aim},
      reports_{folder, options, schedulers, evaluator} {
  if (!tuning_.extra_features) evaluator.seen().ignore_features();
  schedulers.seed->init(rng_);
  schedulers.energy->init(rng_);
  evaluator.yield_of(kCalibrate).stage = "calibration";
  evaluator.yield_of(kSync).stage = "sync";
  if (options.sync.enabled()) sync_.emplace(evaluator, assessor_, corpus_, options.sync, folder);
}

Status Fuzzer::run(const SavedState& state, std::vector<SeedFile> seeds) {
  load(state, std::move(seeds));
  // A checkpoint of a half-loaded campaign would forget the other half.
  if (evaluator_.stopping()) return speedometer_.with_rates(status(), clock_.elapsed());
  restore_learning(state);
  corpus_.update_favoured(evaluator_.runs());

  Measurements measurements{folder_, status()};
  evaluator_.limit(options_.max_time, options_.max_runs, options_.is_punctual);
  checks_.begin();
  if (!options_.classic && evaluator_.takes_empty_input()) try_empty_input();
  heartbeat();
  if (sync_) sync_->begin();
  while (!evaluator_.stopping()) {
    corpus_.update_favoured(evaluator_.runs());
    Entry& entry = corpus_[schedulers_.seed->select(rng_)];
    measurements.note_selection(entry.bytes.size());
    visit(entry);
    for (const auto& stage : stages_) stage->catch_up();
    evaluator_.use_head({});
    if (sync_) sync_->between_visits();
    findings_.confirm_timeouts();
    if (measurements.due(evaluator_.runs())) measurements.write(status());
    heartbeat();
  }
  measurements.write(status());
  return close();
}

/// No mutant is ever empty.
void Fuzzer::try_empty_input() {
  Batch batch;
  batch.add({});
  evaluator_.run(batch, Detail::kTrace);
  if (std::ranges::any_of(batch.results(), &RunResult::left_unfreed_blocks))
    observer_.empty_input_left_blocks();
  std::vector<Gain> gains;
  assessor_.assess(
      batch, [](std::size_t) { return Origin{.operation = "empty"}; }, gains);
}

Status Fuzzer::close() {
  clock_.stop();
  findings_.confirm_last_timeouts();
  Status last = speedometer_.with_rates(status(), clock_.elapsed());
  // A kill may come before the builds do.
  checkpoint(last, false);
  checks_.finish([&, shown = std::chrono::steady_clock::now()]() mutable {
    if (std::chrono::steady_clock::now() < shown + kHeartbeatInterval) return;
    shown = std::chrono::steady_clock::now();
    checks_.describe(last);
    observer_.progress(last);
  });
  checks_.describe(last);
  checkpoint(last, true);
  return last;
}

void Fuzzer::visit(Entry& entry) {
  count_cycle();
  current_entry_ = entry.id;
  ++selections_;
  selected_bytes_ += entry.bytes.size();
  for (; next_announced_ < corpus_.size(); ++next_announced_) {
    if (!corpus_[next_announced_].usable()) continue;
    for (const auto& stage : stages_) stage->added(corpus_[next_announced_]);
  }

  visit_.start(entry, true);
  VisitRequest request{.seed = entry.id, .cycle = cycle_, .shares = schedulers_.mutation->stage_shares()};
  for (const auto& stage : stages_) stage->prepare(request);
  const VisitPlan plan = schedulers_.energy->select(request, rng_);
  visit_.pay_debt(plan);
  for (const auto& stage : stages_) {
    if (!visit_.over()) stage->run(plan);
    visit_.report();
  }

  if (!evaluator_.stopping()) corpus_.mark_fuzzed(entry);
  schedulers_.seed->report_visit(entry.id);
  schedulers_.energy->report_visit(entry.id);
  schedulers_.mutation->report_visit(rng_);
}

void Fuzzer::count_cycle() {
  const std::uint64_t cycle = schedulers_.seed->cycle();
  if (cycle == cycle_) return;
  if (cycle_ != 0) {
    cycles_done_ += cycle - cycle_;
    cycles_without_finds_ =
        corpus_.finds() > finds_before_cycle_ ? 0 : cycles_without_finds_ + (cycle - cycle_);
  }
  cycle_ = cycle;
  finds_before_cycle_ = corpus_.finds();
}

bool Fuzzer::between_batches() {
  if (sync_) sync_->between_batches();
  checks_.take_time();
  bugs_.take_time([this] {
    heartbeat();
    return !evaluator_.stopping();
  });
  heartbeat();
  return !observer_.take_skip_request();
}

void Fuzzer::heartbeat() {
  evaluator_.poll();
  const CampaignClock::Duration start = clock_.elapsed();
  if (start < next_heartbeat_) return;
  next_heartbeat_ = start + kHeartbeatInterval;
  const Status now = speedometer_.with_rates(status(), start);
  if (start >= next_checkpoint_) {
    checkpoint(now, false);
    const CampaignClock::Duration took = clock_.elapsed() - start;
    next_checkpoint_ = start + std::clamp<CampaignClock::Duration>(took * kTimePerCheckpointTime,
                                                                   options_.checkpoint_interval, 60s);
  }
  if (options_.advises && now.stability() < kLowStability && !std::exchange(warned_of_instability_, true)) {
    if (const std::optional<std::string> advice = advice_on_stability(options_.target, evaluator_))
      observer_.warning(*advice);
  }
  if (options_.advises && !options_.target.sandbox && evaluator_.changes_files() &&
      !std::exchange(suggested_sandbox_, true))
    observer_.notice(
        "The target writes or removes files besides its input. --sandbox would keep that to a scratch "
        "folder.");
  observer_.progress(now);
}

Status Fuzzer::status() const {
  Status status;
  status.banner = options_.banner;
  status.mutation_scheduler = schedulers_.mutation->name();
  status.seed_scheduler = schedulers_.seed->name();
  status.energy_scheduler = schedulers_.energy->name();
  status.random_seed = random_seed_;
  status.start_time = clock_.start_date();
  status.now = std::time(nullptr);
  status.run_time = clock_.run_time();
  status.current_entry = current_entry_;
  status.operation = visit_.operation();
  status.cycles_done = cycles_done_;
  status.cycles_without_finds = cycles_without_finds_;
  status.selections = selections_;
  status.selected_bytes = selected_bytes_;
  status.auto_tokens = static_cast<std::uint32_t>(tokens_.size() - tokens_.user().size());
  if (sync_) status.sync_time = sync_->time();
  evaluator_.describe(status);
  corpus_.describe(status);
  findings_.describe(status);
  checks_.describe(status);
  for (const auto& stage : stages_) stage->describe(status);
  return status;
}

void Fuzzer::load(const SavedState& state, std::vector<SeedFile> seeds) {
  const Status earlier = saved_counters(state, folder_.root());
  if (state.contains("counters") && !options_.random_seed) random_seed_ = earlier.random_seed;
  clock_.set_earlier_run_time(earlier.run_time);
  cycles_done_ = earlier.cycles_done;
  cycles_without_finds_ = earlier.cycles_without_finds;
  selections_ = earlier.selections;
  selected_bytes_ = earlier.selected_bytes;
  evaluator_.resume(earlier);
  corpus_.resume(earlier);

  Loader loader{options_, evaluator_, assessor_, findings_, corpus_, observer_, bugs_};
  loader.list_queue(folder_, seeds);
  restore(state, "visited", [&](StateReader& in) { corpus_.load(in); });
  for (const auto& stage : stages_) {
    stage->resume(earlier);
    restore(state, stage_section(stage->name()), [&](StateReader& in) { stage->load(in); });
  }
  restore(state, "checks", [&](StateReader& in) { checks_.load(in); });
  speedometer_.start(status());
  findings_.resume(earlier);
  loader.load(seeds, options_.seeds.value_or(folder_.path(Shelf::kQueue)));
  evaluator_.settle_timeout();
}

void Fuzzer::restore_learning(const SavedState& state) {
  restore(state, "tokens", [&](StateReader& in) { tokens_.load(in); });
  if (options_.techniques.program_tokens && !options_.classic) {
    tokens_.set_program_tokens(evaluator_.program_tokens(TokenUse::kCompared));
    tokens_.vocabulary().set_words(evaluator_.program_tokens(TokenUse::kSpelled));
  }
  if (sync_) restore(state, "sync", [&](StateReader& in) { sync_->load(in); });
  restore(state, "findings", [&](StateReader& in) {
    // Edges have other numbers in a rebuilt target.
    if (in.get<std::uint32_t>() == evaluator_.edge_count()) findings_.load(in);
  });
  if (const auto saved = state.find("schedulers"); saved != state.end()) {
    for (const std::string& line : load_schedulers(schedulers_, saved->second)) observer_.notice(line);
  }
  restore(state, "generator", [&](StateReader& in) {
    const auto seed = in.get<std::uint64_t>();
    const Rng::State saved{in.get<std::uint64_t>(), in.get<std::uint64_t>()};
    // Repeating the command, -s and all, goes on with the stream; starting it over would repeat its mutants.
    if (seed == random_seed_ && (saved.x | saved.y) != 0) rng_ = Rng{saved};
  });
}

void Fuzzer::checkpoint(const Status& status, bool last) {
  SavedState state{
      {"counters", section([&](StateWriter& out) { save_counters(status, out); })},
      {"visited", section([&](StateWriter& out) { corpus_.save(out); })},
      {"tokens", section([&](StateWriter& out) { tokens_.save(out); })},
      {"checks", section([&](StateWriter& out) { checks_.save(out); })},
      {"schedulers", save_schedulers(schedulers_)},
      {"findings", section([&](StateWriter& out) {
         out.put(status.edges_total);
         findings_.save(out);
       })},
      {"generator",
       section([&](StateWriter& out) { FieldWriter{out}(random_seed_, rng_.state().x, rng_.state().y); })},
  };
  for (const auto& stage : stages_)
    state[stage_section(stage->name())] = section([&](StateWriter& out) { stage->save(out); });
  if (sync_) state["sync"] = section([&](StateWriter& out) { sync_->save(out); });
  // The state goes first, so that a resume never shows smaller counters than fuzzer_stats did.
  folder_.save_report(folder_.state_path(), encode_state(state));
  if (sync_) sync_->write_cursors(last);
  reports_.write(status, last);
}

}  // namespace beagle
