#include "tools/fuzz/totals.h"

#include <algorithm>

#include "engine/storage/file_names.h"
#include "engine/storage/state_file.h"
#include "engine/sync/source.h"

namespace beagle {
namespace {

void add_counters(Statistics& total, const Statistics& part) {
  for (const auto counter : {&Statistics::runs, &Statistics::total_crashes, &Statistics::total_timeouts})
    total.*counter += part.*counter;
  for (const auto count :
       {&Statistics::saved_crashes, &Statistics::saved_hangs, &Statistics::waiting_timeouts,
        &Statistics::unconfirmed_crashes, &Statistics::sequence_crashes}) {
    total.*count += part.*count;
  }
  for (const auto date :
       {&Statistics::now, &Statistics::last_find, &Statistics::last_crash, &Statistics::last_hang})
    total.*date = std::max(total.*date, part.*date);
  for (std::size_t i = 0; i < kStageCount; ++i) total.stages[i].runs += part.stages[i].runs;
  total.run_time = std::max(total.run_time, part.run_time);
}

void add_pace(Statistics& total, const Statistics& part) {
  total.runs_per_second += part.runs_per_second;
  total.recent_runs_per_second += part.recent_runs_per_second;
  total.cycles_without_finds = std::min(total.cycles_without_finds, part.cycles_without_finds);
  total.max_depth = std::max(total.max_depth, part.max_depth);
  for (std::size_t i = 0; i < std::min(total.operators.size(), part.operators.size()); ++i) {
    total.operators[i].finds += part.operators[i].finds;
    total.operators[i].recent_share += part.operators[i].recent_share;
  }
}

}  // namespace

Statistics statistics_at_rest(const std::filesystem::path& folder) {
  Statistics statistics;
  CampaignObserver silent;
  const SavedState state = read_state(folder / ".state/campaign", silent);
  if (const auto counters = state.find("counters"); counters != state.end()) {
    StateReader in{counters->second};
    load_counters(statistics, in);
  } else {
    recover_counters(statistics, folder / "fuzzer_stats");
  }
  for (const auto& shelf : {std::pair{"crashes", &statistics.saved_crashes},
                            {"hangs", &statistics.saved_hangs},
                            {"timeouts", &statistics.waiting_timeouts},
                            {"unconfirmed", &statistics.unconfirmed_crashes},
                            {"sequences", &statistics.sequence_crashes}}) {
    for_each_name(folder / shelf.first,
                  [&](std::string_view name) { *shelf.second += parse_id(name).has_value(); });
  }
  return statistics;
}

Statistics total_of(std::span<const Statistics* const> workers, std::span<const Statistics> retired) {
  const Statistics* const furthest = std::ranges::max(workers, {}, [](const Statistics* s) {
    return std::pair{s->edges_found, s->corpus_count};
  });
  Statistics total = *furthest;
  total.workers = static_cast<std::uint32_t>(workers.size());
  total.random_seed = workers.front()->random_seed;
  for (const Statistics* const worker : workers) {
    if (worker == furthest) continue;
    add_counters(total, *worker);
    add_pace(total, *worker);
  }
  for (const Statistics& part : retired) add_counters(total, part);
  for (OperatorUse& use : total.operators) use.recent_share /= total.workers;
  return total;
}

}  // namespace beagle
