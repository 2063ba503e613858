#include "engine/corpus/corpus.h"

#include <algorithm>
#include <ctime>
#include <utility>

#include "base/wire/features.h"

namespace beagle {
namespace {

/// A step of rebuilding the favoured set takes about a nanosecond, so this is what each run pays for it.
constexpr std::uint64_t kRebuildStepsPerRun = 32;

}  // namespace

Corpus::Corpus(Archive& archive, Schedulers& schedulers, const Tuning& tuning, Listener listener)
    : archive_{archive},
      schedulers_{schedulers},
      tuning_{tuning},
      listener_{std::move(listener)},
      by_edges_{[&schedulers](SeedId id) { return schedulers.energy->champion_rank(id); }},
      by_features_{by_edges_} {}

void Corpus::add_seed(const std::string& file_name, ByteView bytes, const RunResult& result, bool variable) {
  const std::string field = seed_field(file_name);
  const auto path = archive_.add({Shelf::kQueue, size(), field, bytes, "seed", 0});
  admit(list({.id = size(), .seed = field}, path.filename()), {bytes.begin(), bytes.end()}, result, variable);
}

void Corpus::add_find(const Origin& origin, std::uint64_t run, ByteView bytes, const RunResult& result,
                      bool variable, bool new_edge) {
  const std::string fields = origin_fields(origin).append(result.left_unfreed_blocks() ? kUnfreedLabel : "") +
                             (new_edge ? ",+cov" : "");
  const auto path =
      archive_.add({Shelf::kQueue, size(), fields, bytes, origin.operation, run, origin.confirmed_path});
  ParsedName name{.id = size(), .new_edge = new_edge, .peer = std::string{origin.peer}};
  if (origin.peer.empty()) {
    name.parent = origin.parent;
  } else {
    name.source = origin.parent;
  }
  Entry& entry = list(name, path.filename());
  admit(entry, {bytes.begin(), bytes.end()}, result, variable);
  edge_finds_ += entry.found() && new_edge;
  last_find_ = std::time(nullptr);
}

Entry& Corpus::list(const ParsedName& name, std::string file_name) {
  const std::optional<SeedId> parent = name.parent && *name.parent < size() ? name.parent : std::nullopt;
  const std::uint32_t depth = parent ? entries_[*parent].depth + 1 : 1;
  entries_.resize(name.id);
  return entries_.emplace_back(Entry{.id = name.id,
                                     .file_name = std::move(file_name),
                                     .parent = parent,
                                     .depth = depth,
                                     .seed = name.seed,
                                     .peer = name.peer,
                                     .source = name.source,
                                     .new_edge = name.new_edge});
}

void Corpus::admit(Entry& entry, Bytes bytes, const RunResult& result, bool variable) {
  const auto input = bytes.begin() + std::ssize(head_of(bytes));
  if (input - bytes.begin() > wire::kEmptyHeadSize) entry.head.assign(bytes.begin(), input);
  bytes.erase(bytes.begin(), input);
  entry.bytes = std::move(bytes);
  entry.path_hash = result.path_hash;
  entry.cost = result.cost;
  entry.variable = variable;
  typical_.add(entry.cost);

  ++counts_.usable;
  counts_.found += entry.found();
  counts_.imported += !entry.peer.empty();
  counts_.variable += entry.variable;
  counts_.pending += !entry.fuzzed;
  counts_.max_depth = std::max(counts_.max_depth, entry.depth);

  const SeedInfo info{.id = entry.id,
                      .edges = indexes_of(result.trace),
                      .length = static_cast<std::uint32_t>(entry.bytes.size()),
                      .depth = entry.depth,
                      .cost = entry.cost,
                      .path_hash = entry.path_hash,
                      .fuzzed = entry.fuzzed,
                      .imported = !entry.peer.empty()};
  schedulers_.seed->report_added(info);
  schedulers_.energy->report_added(info);
  compete(entry, result);
  listener_(entry, result);
}

void Corpus::shorten(Entry& entry, Bytes bytes, const RunResult& result) {
  archive_.replace_entry(entry.file_name, bytes);
  entry.bytes = std::move(bytes);
  entry.cost = result.cost;
  const auto length = static_cast<std::uint32_t>(entry.bytes.size());
  schedulers_.seed->report_trimmed(entry.id, length, entry.cost);
  schedulers_.energy->report_trimmed(entry.id, length, entry.cost);
  compete(entry, result);
  listener_(entry, result);
}

void Corpus::mark_fuzzed(Entry& entry) {
  if (std::exchange(entry.fuzzed, true)) return;
  --counts_.pending;
  counts_.pending_favoured -= entry.favoured;
}

void Corpus::update_favoured(std::uint64_t runs) {
  if ((!by_edges_.stale() && !by_features_.stale()) || runs < next_rebuild_run_) return;
  for (const SeedId id : favoured_) entries_[id].favoured = false;
  const std::uint64_t steps = by_edges_.rebuild() + by_features_.rebuild();
  if (tuning_.ration_favoured_set) next_rebuild_run_ = runs + steps / kRebuildStepsPerRun;

  counts_.pending_favoured = 0;
  favoured_.clear();
  for (const FavouredSet* set : {&by_edges_, &by_features_}) {
    for (const SeedId id : set->members()) {
      if (std::exchange(entries_[id].favoured, true)) continue;
      favoured_.push_back(id);
      counts_.pending_favoured += !entries_[id].fuzzed;
    }
  }
  schedulers_.seed->report_favoured(favoured_);
  schedulers_.energy->report_favoured(favoured_);
}

void Corpus::save(StateWriter& out) const {
  for (const Entry& entry : entries_) out.put_flag(entry.fuzzed);
}

void Corpus::load(StateReader& in) {
  // Entries found after the last save have no record.
  for (auto entry = entries_.begin(); entry != entries_.end() && !in.at_end(); ++entry)
    entry->fuzzed = in.get_flag();
}

void Corpus::describe(Status& status) const {
  status.corpus_count = counts_.usable;
  status.corpus_found = counts_.found;
  status.corpus_imported = counts_.imported;
  status.corpus_variable = counts_.variable;
  status.corpus_favoured = static_cast<std::uint32_t>(favoured().size());
  status.pending = counts_.pending;
  status.pending_favoured = counts_.pending_favoured;
  status.max_depth = counts_.max_depth;
  status.last_find = last_find_;
}

std::span<const std::uint32_t> Corpus::indexes_of(Trace hits, std::uint32_t first) {
  edges_.resize(hits.size());
  std::ranges::transform(hits, edges_.begin(), [first](Hit hit) { return edge_of(hit) - first; });
  return edges_;
}

void Corpus::compete(const Entry& entry, const RunResult& result) {
  const double weight =
      static_cast<double>(entry.cost) * static_cast<double>(entry.head.size() + entry.bytes.size());
  by_edges_.compete(entry.id, indexes_of(result.trace), weight);
  if (tuning_.extra_features)
    by_features_.compete(
        entry.id, indexes_of(hits_between(result.features, 0, wire::kCells.first), wire::kFeatures.first),
        weight);
}

}  // namespace beagle
