#include "engine/parallel/totals.h"

#include <algorithm>

#include "engine/parallel/source.h"
#include "engine/storage/file_names.h"
#include "engine/storage/folder_reader.h"
#include "engine/storage/state_file.h"

namespace beagle {
namespace {

/// One that is not `running` has only its past to add.
void add(Status& total, const Status& part, bool running) {
  for_each_field([&]<typename T>(T Status::*member, const char*, Total how) {
    if constexpr (!std::is_enum_v<T>) {
      if (how == Total::kSum) total.*member += part.*member;
      if (how == Total::kMost) total.*member = std::max(total.*member, part.*member);
      if (how == Total::kLeast && running) total.*member = std::min(total.*member, part.*member);
    }
  });
  for (Yield& yield : total.yields) yield.runs += part.yield_of(yield.name).runs;
  for (std::size_t i = 0; running && i < std::min(total.operators.size(), part.operators.size()); ++i) {
    total.operators[i].finds += part.operators[i].finds;
    total.operators[i].recent_share += part.operators[i].recent_share;
  }
}

}  // namespace

Status status_at_rest(const std::filesystem::path& folder) {
  CampaignObserver silent;
  Status status = saved_counters(read_state(folder / ".state/campaign", silent), folder);
  for (const auto& shelf : {std::pair{folder / Shelf::kCrashes, &status.saved_crashes},
                            {folder / Shelf::kHangs, &status.saved_hangs},
                            {folder / Shelf::kTimeouts, &status.waiting_timeouts},
                            {folder / Shelf::kUnconfirmed, &status.unconfirmed_crashes},
                            {folder / Shelf::kChecked, &status.saved_checked},
                            {folder / "sequences", &status.sequence_crashes}}) {
    for_each_name(shelf.first, [&](std::string_view name) { *shelf.second += parse_id(name).has_value(); });
  }
  return status;
}

Status total_of(std::span<const Status* const> workers, std::span<const Status> retired) {
  const Status* const furthest = std::ranges::max(workers, {}, [](const Status* s) {
    return std::pair{s->edges_found, s->corpus_count};
  });
  Status total = *furthest;
  total.workers = static_cast<std::uint32_t>(workers.size());
  total.random_seed = workers.front()->random_seed;
  for (const Status* const worker : workers) {
    if (worker != furthest) add(total, *worker, true);
  }
  for (const Status& part : retired) add(total, part, false);
  for (OperatorUse& use : total.operators) use.recent_share /= total.workers;
  return total;
}

}  // namespace beagle
