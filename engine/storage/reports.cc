#include "engine/storage/reports.h"

#include <sys/resource.h>

#include <algorithm>
#include <cinttypes>
#include <map>
#include <sstream>

#include "base/text.h"

namespace beagle {
namespace {

using namespace std::chrono_literals;

constexpr auto kPlotInterval = 5s;

double ratio(std::uint64_t amount, std::uint64_t count) {
  return count == 0 ? 0 : static_cast<double>(amount) / static_cast<double>(count);
}

std::string text_of(std::string_view text) { return std::string{text}; }
std::string text_of(std::integral auto number) { return std::to_string(number); }
std::string text_of(double number) { return format("%.2f", number); }
std::string text_of(std::chrono::milliseconds time) { return text_of(time.count()); }
std::string text_of(ExecMode mode) { return text_of(name_of(mode)); }

}  // namespace

std::string fuzzer_stats_text(const Status& s, const CampaignOptions& options,
                              const std::vector<SchedulerStatistic>& extra) {
  std::string lines;
  // afl-whatsup runs these lines as shell assignments, and FuzzBench splits them at ": ".
  const auto add = [&](const std::string& keys, const auto& value) {
    std::string safe = printable(text_of(value));
    std::erase_if(safe, [](char c) { return std::string_view{"\"$\\`"}.find(c) != std::string_view::npos; });
    for (std::size_t at = 0; (at = safe.find(": ", at)) != std::string::npos;) safe.erase(at + 1, 1);
    std::istringstream words{keys};
    for (std::string key; words >> key;) lines += format("%-17s : %s\n", key.c_str(), safe.c_str());
  };
  // As in AFL, these two come first.
  add("start_time", s.start_time);
  add("last_update", s.now);
  for_each_field([&](auto member, const char* keys, Total) { add(keys, s.*member); });
  add("run_time", s.run_time / 1s);
  add("sync_time", s.sync_time / 1s);
  add("fuzzer_pid", ::getpid());
  add("stability", text_of(s.stability()) + "%");
  add("bitmap_cvg", text_of(s.map_density()) + "%");
  std::map<std::string, std::uint64_t> runs_by_stage;
  for (const Yield& yield : s.yields) {
    if (!yield.stage.empty()) runs_by_stage[yield.stage] += yield.runs;
  }
  for (const auto& [stage, runs] : runs_by_stage) add(stage + "_runs", runs);
  // The paper's "mutations" may be operators applied or runs, so both are given, for the same finds.
  add("mutations_per_find", ratio(s.mutations, s.stacked_finds));
  add("runs_per_find", ratio(runs_by_stage["havoc"] + runs_by_stage["splice"], s.stacked_finds));
  add("mean_selected_length", ratio(s.selected_bytes, s.selections));
  for (const SchedulerStatistic& line : extra) add(line.key, line.value);
  if (rusage usage{}; ::getrusage(RUSAGE_SELF, &usage) == 0) add("fuzzer_rss_mb", usage.ru_maxrss / 1024);
  add("afl_version", options.version);
  add("target_mode", s.exec_mode == ExecMode::kPersistent ? "persistent" : "default");
  add("command_line", options.command_line);
  return lines;
}

Reports::Reports(OutputFolder& folder, const CampaignOptions& options, const Schedulers& schedulers,
                 Evaluator& evaluator)
    : folder_{folder},
      options_{options},
      schedulers_{schedulers},
      seen_{evaluator.seen()},
      plot_{folder.root() / "plot_data",
            "# unix_time, cycles_done, cur_path, paths_total, pending_total, pending_favs, map_size, "
            "unique_crashes, unique_hangs, max_depth, execs_per_sec, total_execs, edges_found\n"} {
  std::string command;
  for (const std::string& word : options.target.command) command += word + "\n";
  folder_.save_report(folder_.root() / "cmdline", as_bytes(command));
  // AFL++'s afl-whatsup finds instances by this file.
  folder_.save_report(folder_.root() / kSetupFile,
                      as_bytes("# environment variables:\n" + evaluator.mutators().assignments() +
                               "# command line:\n" + printable(options.command_line) + "\n"));
}

void Reports::write(const Status& status, bool last) {
  std::vector<SchedulerStatistic> extra;
  for (const Scheduler* scheduler : std::initializer_list<const Scheduler*>{
           schedulers_.mutation.get(), schedulers_.seed.get(), schedulers_.energy.get()}) {
    for (SchedulerStatistic& line : scheduler->statistics()) extra.push_back(std::move(line));
  }
  // Another host cannot see that the process has gone.
  extra.push_back({"fuzzer_stopped", last ? "1" : "0"});
  folder_.save_report(folder_.root() / kStatsFile, as_bytes(fuzzer_stats_text(status, options_, extra)));

  if (!last && status.run_time < next_plot_) return;
  next_plot_ = status.run_time + kPlotInterval;
  write_plot_row(status);
  write_bitmap(status);
  write_best_distribution(status);
  if (status.option_list)
    folder_.save_report(folder_.root() / kLearntOptionsFile, as_bytes(*status.option_list));
}

void Reports::write_plot_row(const Status& s) {
  plot_.append(format("%" PRId64 ", %" PRIu64 ", %u, %u, %u, %u, %.2f%%, %u, %u, %u, %.2f, %" PRIu64 ", %u\n",
                      s.now, s.cycles_done, s.current_entry, s.corpus_count, s.pending, s.pending_favoured,
                      s.map_density(), s.saved_crashes, s.saved_hangs, s.max_depth, s.recent_runs_per_second,
                      s.runs, s.edges_found));
}

void Reports::write_bitmap(const Status& status) {
  Bytes unseen((status.edges_total + 63) / 64 * 64);
  for (std::uint32_t edge = 0; edge < unseen.size(); ++edge) {
    unseen[edge] = static_cast<std::uint8_t>(~seen_.buckets(edge));
  }
  folder_.save_report(folder_.root() / "fuzz_bitmap", unseen);
}

void Reports::write_best_distribution(const Status& status) {
  const std::vector<double> weights = schedulers_.mutation->best_distribution();
  if (weights.empty()) return;
  std::vector<std::string_view> names;
  names.reserve(status.operators.size());
  for (const OperatorUse& use : status.operators) names.emplace_back(use.name);
  folder_.save_report(folder_.root() / "best_distribution", as_bytes(distribution_text(names, weights)));
}

Measurements::Measurements(const OutputFolder& folder, const Status& status)
    : history_{folder.root() / "mutation_history.csv", "time_ms,runs,operator,uses,finds,share\n"},
      selections_{folder.root() / "selected_seeds.csv",
                  "time_ms,runs,selections,min_length,mean_length,max_length\n"} {
  begin_interval(status);
}

void Measurements::note_selection(std::size_t length) {
  lengths_ = {.count = lengths_.count + 1,
              .sum = lengths_.sum + length,
              .least = std::min(lengths_.least, length),
              .most = std::max(lengths_.most, length)};
}

void Measurements::write(const Status& status) {
  const std::string moment =
      format("%" PRId64 ",%" PRIu64, std::int64_t{status.run_time.count()}, status.runs);
  if (status.mutations > mutations_) {
    std::string rows;
    for (std::size_t id = 0; id < uses_.size(); ++id) {
      const OperatorUse& use = status.operators[id];
      rows += format("%s,%s,%" PRIu64 ",%" PRIu64 ",%.4f\n", moment.c_str(), use.name.c_str(), use.uses,
                     use.finds, ratio(use.uses - uses_[id], status.mutations - mutations_));
    }
    history_.append(rows);
  }
  if (lengths_.count > 0) {
    selections_.append(format("%s,%" PRIu64 ",%zu,%.1f,%zu\n", moment.c_str(), lengths_.count, lengths_.least,
                              ratio(lengths_.sum, lengths_.count), lengths_.most));
  }
  begin_interval(status);
}

void Measurements::begin_interval(const Status& status) {
  next_runs_ = status.runs + status.runs / 20 + 2000;
  mutations_ = status.mutations;
  uses_.clear();
  for (const OperatorUse& use : status.operators) uses_.push_back(use.uses);
  lengths_ = {};
}

}  // namespace beagle
