#include "engine/sync/importer.h"

#include <algorithm>

namespace beagle {
namespace {

/// Files tried for one batch. On NFS each may take a millisecond.
constexpr int kTriesPerBatch = 128;
/// Bounds the memory for hashes. Forgetting one costs a run.
constexpr std::size_t kMostContents = 1U << 20;

}  // namespace

Importer::Importer(Workbench& bench, const CampaignOptions& options, const Sources& sources)
    : bench_{bench}, options_{options.sync}, sources_{sources} {
  batch_.limit_lengths(options.min_length, options.max_length);
}

void Importer::begin() {
  for (SeedId id = 0; id < bench_.corpus.size(); ++id) {
    Entry& entry = bench_.corpus[id];
    if (!entry.usable()) continue;
    note_contents(entry.bytes);
    divide_work(entry);
  }
}

bool Importer::note_contents(ByteView bytes) {
  if (contents_.size() == kMostContents) contents_.clear();
  return contents_.insert(std::hash<std::string_view>{}(as_text(bytes))).second;
}

void Importer::import_from(Source& source) {
  Runner& runner = bench_.runner;
  batch_.clear();
  origins_.clear();
  const std::size_t most = std::clamp<std::uint64_t>(runner.runs_left(), 1, runner.runs_per_heartbeat());
  for (int tries = 0; tries < kTriesPerBatch && batch_.size() < most && !batch_.full(); ++tries) {
    if (!source.ready(Source::Clock::now())) break;
    const std::optional<Offer> offer = source.take(bytes_);
    if (!offer) continue;
    if (offer->trimmed) {
      const auto copy = imported_.find({source.label(), offer->id});
      if (copy != imported_.end()) trimmed_[copy->second] = bytes_;
    } else if (note_contents(bytes_)) {
      batch_.add(bytes_);
      origins_.push_back({.stage = Stage::kSync,
                          .parent = offer->id,
                          .peer = source.label(),
                          .confirmed_path = offer->confirmed_path});
    }
  }

  if (!batch_.empty()) {
    const SeedId first = bench_.corpus.size();
    runner.run(batch_, Detail::kNovelty, Stage::kSync);
    bench_.triage.judge(batch_, [&](std::size_t i) { return origins_[i]; });
    for (SeedId id = first; id < bench_.corpus.size(); ++id) divide_work(bench_.corpus[id]);
  }
  runner.poll();
  // An interruption may have kept some from being run or confirmed.
  if (!runner.interrupted()) source.commit();
}

void Importer::adopt_trimmed() {
  while (!trimmed_.empty() && !bench_.runner.stopping()) {
    auto node = trimmed_.extract(trimmed_.begin());
    Entry& entry = bench_.corpus[node.key()];
    batch_.clear();
    batch_.add(node.mapped());
    const ByteView bytes = batch_.input(0);
    if (bytes.size() >= entry.bytes.size()) continue;
    bench_.runner.run(batch_, Detail::kTrace, Stage::kSync);
    if (batch_.results().empty()) return;
    // The peer may run another build, in which the cuts make a difference.
    const RunResult& result = batch_.results()[0];
    entry.trimmed = result.outcome == Outcome::kOk && result.path_hash == entry.path_hash;
    entry.trimmed_elsewhere = false;
    if (entry.trimmed) bench_.corpus.shorten(entry, {bytes.begin(), bytes.end()}, result.trace, result.cost);
  }
}

void Importer::divide_work(Entry& entry) {
  const std::optional<ParsedName> name = parse_name(entry.file_name);
  if (!name) return;
  // Every instance logs the seeds' comparisons, which is where its havoc gets operands from.
  if (!name->seed.empty()) entry.deterministic_elsewhere = !options_.share.holds(name->seed);
  // A foreign input counts as a find, and the other instances import it from here.
  const Peer* const finder = sources_.peer(name->peer);
  if (finder == nullptr) return;

  imported_[{name->peer, name->source}] = entry.id;
  const bool ours = options_.share.holds(name->peer + "," + std::to_string(name->source));
  const bool attended = finder->has_journal() && std::ranges::count(options_.retired, name->peer) == 0;
  entry.trimmed_elsewhere = attended;
  entry.compared = attended || !ours;
  entry.deterministic_elsewhere = (attended && !options_.main) || !ours;
}

}  // namespace beagle
