#include "engine/fuzzer.h"

#include <algorithm>
#include <utility>

#include "engine/stages/custom.h"
#include "engine/stages/deterministic.h"
#include "engine/stages/loading.h"
#include "engine/stages/trim.h"

namespace beagle {
namespace {

using namespace std::chrono_literals;

/// For seeds, until their own speed gives a better value.
constexpr auto kFirstTimeout = 1000ms;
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
bool restore(const SavedState& state, const char* name, Load load) {
  const auto found = state.find(name);
  if (found == state.end()) return false;
  StateReader in{found->second};
  load(in);
  return true;
}

}  // namespace

Fuzzer::Fuzzer(const Preparations& preparations)
    : Preparations{preparations},
      tuning_{options.classic ? kClassicTuning : Tuning{}},
      rng_{statistics.random_seed},
      archive_{folder, statistics, clock},
      corpus_{archive_, schedulers, statistics, tuning_},
      findings_{runner, archive_, statistics, clock, options, tuning_, observer},
      calibrator_{runner, seen, findings_, statistics, tuning_},
      triage_{runner, seen, calibrator_, corpus_, findings_, statistics, tuning_},
      bench_{runner, triage_, corpus_, schedulers, tokens, rng_, statistics, observer, tuning_},
      havoc_{bench_},
      input_to_state_{bench_, options.techniques.colourisation},
      speedometer_{statistics},
      reports_{folder, options, statistics, schedulers, seen} {
  bench_.batch.limit_lengths(options.min_length > 1 ? options.min_length : 0, options.max_length);
  schedulers.seed->init(rng_);
  schedulers.energy->init(rng_);
  statistics.mutation_scheduler = schedulers.mutation->name();
  statistics.seed_scheduler = schedulers.seed->name();
  statistics.energy_scheduler = schedulers.energy->name();
  if (options.sync.enabled()) sync_.emplace(bench_, options, folder);
}

void Fuzzer::run(const SavedState& state, std::vector<SeedFile> seeds) {
  load(state, std::move(seeds));
  // A checkpoint of a half-loaded campaign would forget the other half.
  if (runner.stopping()) return refresh_statistics();
  restore_learning(state);
  corpus_.update_favoured();

  Measurements measurements{folder, statistics, clock};
  runner.begin_fuzzing([this] { heartbeat(); });
  begin_sync();
  const Interlude interlude{runner.executor(), seen, [this] {
                              runner.poll();
                              return !runner.stopping();
                            }};
  while (!runner.stopping()) {
    Entry& entry = select_entry();
    measurements.note_selection(entry.bytes.size());
    visit(entry);
    input_to_state_.catch_up();
    if (sync_) sync_->between_visits();
    findings_.confirm_timeouts();
    observer.between_visits(interlude);
    measurements.write_if_due();
    runner.poll();
  }
  measurements.write();
  refresh_statistics();
  findings_.confirm_last_timeouts();
  checkpoint(true);
}

void Fuzzer::load(const SavedState& state, std::vector<SeedFile> seeds) {
  if (!restore(state, "counters", [&](StateReader& in) { load_counters(statistics, in); }) &&
      OutputFolder::holds_campaign(folder.root())) {
    recover_counters(statistics, folder.root() / "fuzzer_stats");
  }
  if (options.random_seed) statistics.random_seed = *options.random_seed;
  clock.set_earlier_run_time(statistics.run_time);
  speedometer_.start();
  const std::optional earlier_timeout =
      statistics.timeout > 0ms ? std::optional{statistics.timeout} : std::nullopt;
  statistics.timeout = options.timeout.value_or(std::max(kFirstTimeout, statistics.timeout));

  Loader loader{options, runner, seen, calibrator_, findings_, corpus_, statistics, observer};
  loader.list_queue(folder, seeds);
  restore(state, "corpus", [&](StateReader& in) { corpus_.load(in); });
  findings_.resume();
  loader.load(seeds, options.seeds.value_or(folder.path(Shelf::kQueue)));
  if (!options.timeout) statistics.timeout = loader.timeout(earlier_timeout);
}

void Fuzzer::restore_learning(const SavedState& state) {
  restore(state, "tokens", [&](StateReader& in) { tokens.load(in); });
  if (options.techniques.program_tokens && !options.classic)
    tokens.set_program_tokens(runner.executor().program_tokens());
  havoc_.update_usable();
  if (sync_) restore(state, "sync", [&](StateReader& in) { sync_->load(in); });
  restore(state, "findings", [&](StateReader& in) {
    // Edges have other numbers in a rebuilt target.
    if (in.get<std::uint32_t>() == runner.executor().edge_count()) findings_.load(in);
  });
  if (const auto saved = state.find("schedulers"); saved != state.end()) {
    for (const std::string& line : load_schedulers(schedulers, saved->second)) observer.notice(line);
  }
  restore(state, "generator", [&](StateReader& in) {
    const auto seed = in.get<std::uint64_t>();
    const Rng::State saved{in.get<std::uint64_t>(), in.get<std::uint64_t>()};
    // Repeating the command, -s and all, goes on with the stream; starting it over would repeat its mutants.
    if (seed == statistics.random_seed && (saved.x | saved.y) != 0) rng_ = Rng{saved};
  });
}

void Fuzzer::begin_sync() {
  if (!sync_) return;
  sync_->begin();
  bench_.before_batch = [&sync = *sync_] { sync.between_batches(); };
}

Entry& Fuzzer::select_entry() {
  corpus_.update_favoured();
  Entry& entry = corpus_[schedulers.seed->select(rng_)];
  count_cycle();
  statistics.current_entry = entry.id;
  statistics.current_entry_edges = entry.edge_count;
  statistics.current_entry_favoured = entry.favoured;
  ++statistics.selections;
  statistics.selected_bytes += entry.bytes.size();
  return entry;
}

void Fuzzer::visit(Entry& entry) {
  Visit visit{bench_, entry};
  if (options.trim && !entry.trimmed && !entry.trimmed_elsewhere) trim(visit);
  const bool accepted = mutators_accept(entry);
  const VisitPlan plan = schedulers.energy->select(
      {.seed = entry.id,
       .cycle = cycle_,
       .deterministic_done = entry.deterministic.done() || entry.deterministic_elsewhere},
      rng_);
  if (accepted && !visit.forgo(plan.havoc_runs + std::uint64_t{plan.splice_attempts} * plan.splice_runs))
    mutate(visit, plan);

  if (!runner.stopping()) corpus_.mark_fuzzed(entry);
  schedulers.seed->report_visit(entry.id);
  schedulers.energy->report_visit(entry.id);
  schedulers.mutation->report_visit(rng_);
}

bool Fuzzer::mutators_accept(const Entry& entry) {
  const auto path_of = [&](SeedId id) { return folder.path(Shelf::kQueue) / corpus_[id].file_name; };
  for (; next_announced_ < corpus_.size(); ++next_announced_) {
    const Entry& added = corpus_[next_announced_];
    for (const auto& mutator : mutators.all()) {
      if (added.usable())
        mutator->note_entry(path_of(added.id),
                            added.parent ? std::optional{path_of(*added.parent)} : std::nullopt);
    }
  }
  if (std::ranges::all_of(mutators.all(),
                          [&](const auto& mutator) { return mutator->accepts(path_of(entry.id)); }))
    return true;
  runner.count_dropped();
  return false;
}

void Fuzzer::mutate(Visit& visit, const VisitPlan& plan) {
  if (options.custom_mutators_only && has_custom_mutator(mutators, runner.executor())) {
    run_custom_mutators(visit, mutators, plan.havoc_runs);
    return visit.report(StageKind::kHavoc);
  }
  if (options.techniques.comparisons && !options.classic && plan.havoc_runs > 0) input_to_state_.run(visit);
  visit.report(StageKind::kHavoc);

  run_deterministic_stages(visit, plan.deterministic_runs);
  visit.report(StageKind::kDeterministic);
  havoc_.update_usable();

  run_custom_mutators(visit, mutators, plan.havoc_runs);
  havoc_.havoc(visit, plan);
  visit.report(StageKind::kHavoc);

  havoc_.splice(visit, plan);
  visit.report(StageKind::kSplice);
}

void Fuzzer::count_cycle() {
  const std::uint64_t cycle = schedulers.seed->cycle();
  if (cycle == cycle_) return;
  const std::uint32_t finds = statistics.corpus_found + statistics.corpus_imported;
  if (cycle_ != 0) {
    statistics.cycles_done += cycle - cycle_;
    const bool found = finds > found_before_cycle_;
    statistics.cycles_without_finds = found ? 0 : statistics.cycles_without_finds + (cycle - cycle_);
  }
  cycle_ = cycle;
  found_before_cycle_ = finds;
}

void Fuzzer::heartbeat() {
  refresh_statistics();
  if (const CampaignClock::Duration start = clock.elapsed(); start >= next_checkpoint_) {
    checkpoint(false);
    const CampaignClock::Duration took = clock.elapsed() - start;
    next_checkpoint_ = start + std::clamp<CampaignClock::Duration>(took * kTimePerCheckpointTime,
                                                                   options.checkpoint_interval, 60s);
  }
  observer.progress(statistics);
}

void Fuzzer::refresh_statistics() {
  statistics.now = CampaignClock::unix_time();
  statistics.run_time = clock.run_time();
  statistics.exec_mode = runner.executor().mode();
  statistics.rewind_losses = runner.executor().rewind_losses();
  statistics.edges_total = runner.executor().edge_count();
  statistics.edges_found = seen.edges_seen();
  statistics.edges_unstable = seen.edges_unstable();
  statistics.user_tokens = static_cast<std::uint32_t>(tokens.user().size());
  statistics.auto_tokens = static_cast<std::uint32_t>(tokens.size() - tokens.user().size());
  speedometer_.update(clock.elapsed());
}

void Fuzzer::checkpoint(bool last) {
  SavedState state{
      {"counters", section([&](StateWriter& out) { save_counters(statistics, out); })},
      {"corpus", section([&](StateWriter& out) { corpus_.save(out); })},
      {"tokens", section([&](StateWriter& out) { tokens.save(out); })},
      {"schedulers", save_schedulers(schedulers)},
      {"findings", section([&](StateWriter& out) {
         out.put(statistics.edges_total);
         findings_.save(out);
       })},
      {"generator", section([&](StateWriter& out) {
         for (const std::uint64_t word : {statistics.random_seed, rng_.state().x, rng_.state().y})
           out.put(word);
       })},
  };
  if (sync_) state["sync"] = section([&](StateWriter& out) { sync_->save(out); });
  // The state goes first, so that a resume never shows smaller counters than fuzzer_stats did.
  folder.save_report(folder.state_path(), encode_state(state));
  if (sync_) sync_->write_cursors(last);
  reports_.write(last);
}

}  // namespace beagle
