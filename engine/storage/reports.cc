#include "engine/storage/reports.h"

#include <sys/resource.h>

#include <algorithm>
#include <cinttypes>

#include "base/text.h"

namespace beagle {
namespace {

using namespace std::chrono_literals;

constexpr auto kPlotInterval = 5s;

double ratio(std::uint64_t amount, std::uint64_t count) {
  return count == 0 ? 0 : static_cast<double>(amount) / static_cast<double>(count);
}

class StatsText {
 public:
  /// afl-whatsup runs these lines as shell assignments, and FuzzBench splits them at ": ".
  void text(const char* key, std::string_view value) {
    std::string safe = printable(value);
    std::erase_if(safe, [](char c) { return std::string_view{"\"$\\`"}.find(c) != std::string_view::npos; });
    for (std::size_t at = 0; (at = safe.find(": ", at)) != std::string::npos;) safe.erase(at + 1, 1);
    lines += format("%-17s : %s\n", key, safe.c_str());
  }
  template <typename Integer>
  void number(const char* key, Integer value) {
    text(key, std::to_string(value));
  }
  /// Under AFL's key and under AFL++'s.
  template <typename Integer>
  void number(const char* key, const char* other_key, Integer value) {
    number(key, value);
    number(other_key, value);
  }
  void real(const char* key, double value, const char* unit = "") {
    text(key, format("%.2f%s", value, unit));
  }

  std::string lines;
};

void add_progress(StatsText& out, const Statistics& s) {
  out.number("start_time", s.start_time);
  out.number("last_update", s.now);
  out.number("run_time", s.run_time / 1s);
  out.number("sync_time", s.sync_time / 1s);
  out.number("sync_time_ms", s.sync_time / 1ms);
  out.number("fuzzer_pid", ::getpid());
  out.number("cycles_done", s.cycles_done);
  out.number("cycles_wo_finds", s.cycles_without_finds);
  out.number("execs_done", s.runs);
  out.real("execs_per_sec", s.runs_per_second);
  out.real("execs_ps_last_min", s.recent_runs_per_second);
}

void add_corpus(StatsText& out, const Statistics& s) {
  out.number("paths_total", "corpus_count", s.corpus_count);
  out.number("paths_favored", "corpus_favored", s.corpus_favoured);
  out.number("paths_found", "corpus_found", s.corpus_found);
  out.number("paths_imported", "corpus_imported", s.corpus_imported);
  out.number("variable_paths", "corpus_variable", s.corpus_variable);
  out.number("cur_path", "cur_item", s.current_entry);
  out.number("max_depth", s.max_depth);
  out.number("pending_favs", s.pending_favoured);
  out.number("pending_total", s.pending);
  out.real("stability", s.stability(), "%");
  out.real("bitmap_cvg", s.map_density(), "%");
  out.number("edges_found", s.edges_found);
  out.number("total_edges", s.edges_total);
  out.number("var_byte_count", s.edges_unstable);
  out.number("auto_dict_entries", s.auto_tokens);
  out.number("last_path", "last_find", s.last_find);
}

void add_findings(StatsText& out, const Statistics& s) {
  out.number("unique_crashes", "saved_crashes", s.saved_crashes);
  out.number("unique_hangs", "saved_hangs", s.saved_hangs);
  out.number("unconfirmed_crashes", s.unconfirmed_crashes);
  out.number("sequence_crashes", s.sequence_crashes);
  out.number("total_crashes", s.total_crashes);
  out.number("total_tmouts", s.total_timeouts);
  out.number("waiting_tmouts", s.waiting_timeouts);
  out.number("last_crash", s.last_crash);
  out.number("last_hang", s.last_hang);
  out.number("execs_since_crash", s.runs_since_crash);
  out.number("exec_timeout", s.timeout.count());
}

std::uint64_t runs_of(const Statistics& s, Stage first, Stage last) {
  std::uint64_t runs = 0;
  for (auto stage = static_cast<std::size_t>(first); stage <= static_cast<std::size_t>(last); ++stage) {
    runs += s.stages[stage].runs;
  }
  return runs;
}

void add_stages(StatsText& out, const Statistics& s) {
  out.number("calibration_runs", runs_of(s, Stage::kCalibrate, Stage::kCalibrate));
  out.number("trim_runs", runs_of(s, Stage::kTrim, Stage::kTrim));
  out.number("comparison_runs", runs_of(s, Stage::kColourise, Stage::kCompare));
  out.number("deterministic_runs", runs_of(s, Stage::kFlip1, Stage::kAutoOverwrite));
  out.number("havoc_runs", runs_of(s, Stage::kHavoc, Stage::kHavoc));
  out.number("splice_runs", runs_of(s, Stage::kSplice, Stage::kSplice));
  out.number("custom_runs", runs_of(s, Stage::kCustom, Stage::kCustom));
  out.number("sync_runs", runs_of(s, Stage::kSync, Stage::kSync));
}

void add_scheduling(StatsText& out, const Statistics& s) {
  out.text("mutation_scheduler", s.mutation_scheduler);
  out.text("seed_scheduler", s.seed_scheduler);
  out.text("energy_scheduler", s.energy_scheduler);
  out.number("random_seed", s.random_seed);
  out.number("run_time_ms", s.run_time.count());
  out.number("mutations_done", s.mutations);
  // The paper's "mutations" may be operators applied or runs, so both are given, for the same finds.
  out.real("mutations_per_find", ratio(s.mutations, s.stacked_finds));
  out.real("runs_per_find", ratio(runs_of(s, Stage::kHavoc, Stage::kSplice), s.stacked_finds));
  out.real("mean_selected_length", ratio(s.selected_bytes, s.selections));
}

}  // namespace

std::string fuzzer_stats_text(const Statistics& statistics, const CampaignOptions& options,
                              const std::vector<SchedulerStatistic>& extra) {
  StatsText out;
  add_progress(out, statistics);
  add_corpus(out, statistics);
  add_findings(out, statistics);
  add_stages(out, statistics);
  add_scheduling(out, statistics);
  for (const SchedulerStatistic& line : extra) out.text(line.key.c_str(), line.value);
  if (rusage usage{}; ::getrusage(RUSAGE_SELF, &usage) == 0)
    out.number("fuzzer_rss_mb", usage.ru_maxrss / 1024);
  out.text("exec_mode", name_of(statistics.exec_mode));
  out.number("abandoned_runs", statistics.rewind_losses.abandoned_runs);
  out.number("trapped_calls", statistics.rewind_losses.trapped_calls);
  out.text("afl_banner", statistics.banner);
  out.text("afl_version", options.version);
  out.text("target_mode", statistics.exec_mode == ExecMode::kPersistent ? "persistent" : "default");
  out.text("command_line", options.command_line);
  return out.lines;
}

Reports::Reports(OutputFolder& folder, const CampaignOptions& options, const Statistics& statistics,
                 const Schedulers& schedulers, const SeenCoverage& seen)
    : folder_{folder},
      options_{options},
      statistics_{statistics},
      schedulers_{schedulers},
      seen_{seen},
      plot_{folder.root() / "plot_data",
            "# unix_time, cycles_done, cur_path, paths_total, pending_total, pending_favs, map_size, "
            "unique_crashes, unique_hangs, max_depth, execs_per_sec, total_execs, edges_found\n"} {
  std::string command;
  for (const std::string& word : options.target.command) command += word + "\n";
  folder_.save_report(folder_.root() / "cmdline", as_bytes(command));
  // AFL++'s afl-whatsup finds instances by this file.
  folder_.save_report(folder_.root() / "fuzzer_setup",
                      as_bytes("# command line:\n" + printable(options.command_line) + "\n"));
}

void Reports::write(bool last) {
  std::vector<SchedulerStatistic> extra;
  for (const Scheduler* scheduler : std::initializer_list<const Scheduler*>{
           schedulers_.mutation.get(), schedulers_.seed.get(), schedulers_.energy.get()}) {
    for (SchedulerStatistic& line : scheduler->statistics()) extra.push_back(std::move(line));
  }
  // Another host cannot see that the process has gone.
  extra.push_back({"fuzzer_stopped", last ? "1" : "0"});
  folder_.save_report(folder_.root() / "fuzzer_stats",
                      as_bytes(fuzzer_stats_text(statistics_, options_, extra)));

  if (!last && statistics_.run_time < next_plot_) return;
  next_plot_ = statistics_.run_time + kPlotInterval;
  write_plot_row();
  write_bitmap();
  write_best_distribution();
}

void Reports::write_plot_row() {
  const Statistics& s = statistics_;
  plot_.append(format("%" PRId64 ", %" PRIu64 ", %u, %u, %u, %u, %.2f%%, %u, %u, %u, %.2f, %" PRIu64 ", %u\n",
                      s.now, s.cycles_done, s.current_entry, s.corpus_count, s.pending, s.pending_favoured,
                      s.map_density(), s.saved_crashes, s.saved_hangs, s.max_depth, s.recent_runs_per_second,
                      s.runs, s.edges_found));
}

void Reports::write_bitmap() {
  Bytes unseen((statistics_.edges_total + 63) / 64 * 64);
  for (std::uint32_t edge = 0; edge < unseen.size(); ++edge) {
    unseen[edge] = static_cast<std::uint8_t>(~seen_.buckets(edge));
  }
  folder_.save_report(folder_.root() / "fuzz_bitmap", unseen);
}

void Reports::write_best_distribution() {
  const std::vector<double> weights = schedulers_.mutation->best_distribution();
  if (weights.empty()) return;
  std::vector<std::string_view> names;
  names.reserve(statistics_.operators.size());
  for (const OperatorUse& use : statistics_.operators) names.emplace_back(use.name);
  folder_.save_report(folder_.root() / "best_distribution", as_bytes(distribution_text(names, weights)));
}

Measurements::Measurements(const OutputFolder& folder, const Statistics& statistics,
                           const CampaignClock& clock)
    : statistics_{statistics},
      clock_{clock},
      history_{folder.root() / "mutation_history.csv", "time_ms,runs,operator,uses,finds,share\n"},
      selections_{folder.root() / "selected_seeds.csv",
                  "time_ms,runs,selections,min_length,mean_length,max_length\n"} {
  begin_interval();
}

void Measurements::note_selection(std::size_t length) {
  lengths_ = {.count = lengths_.count + 1,
              .sum = lengths_.sum + length,
              .least = std::min(lengths_.least, length),
              .most = std::max(lengths_.most, length)};
}

void Measurements::write_if_due() {
  if (statistics_.runs >= next_runs_) write();
}

void Measurements::write() {
  const std::string moment =
      format("%" PRId64 ",%" PRIu64, std::int64_t{clock_.run_time().count()}, statistics_.runs);
  if (statistics_.mutations > mutations_) {
    std::string rows;
    for (std::size_t id = 0; id < uses_.size(); ++id) {
      const OperatorUse& use = statistics_.operators[id];
      rows += format("%s,%s,%" PRIu64 ",%" PRIu64 ",%.4f\n", moment.c_str(), use.name.c_str(), use.uses,
                     use.finds, ratio(use.uses - uses_[id], statistics_.mutations - mutations_));
    }
    history_.append(rows);
  }
  if (lengths_.count > 0) {
    selections_.append(format("%s,%" PRIu64 ",%zu,%.1f,%zu\n", moment.c_str(), lengths_.count, lengths_.least,
                              ratio(lengths_.sum, lengths_.count), lengths_.most));
  }
  begin_interval();
}

void Measurements::begin_interval() {
  next_runs_ = statistics_.runs + statistics_.runs / 20 + 2000;
  mutations_ = statistics_.mutations;
  uses_.clear();
  for (const OperatorUse& use : statistics_.operators) uses_.push_back(use.uses);
  lengths_ = {};
}

}  // namespace beagle
