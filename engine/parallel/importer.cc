#include "engine/parallel/importer.h"

#include <algorithm>

namespace beagle {
namespace {

/// Files tried for one batch. On NFS each may take a millisecond.
constexpr int kTriesPerBatch = 128;
/// Bounds the memory for hashes. Forgetting one costs a run.
constexpr std::size_t kMostContents = 1U << 20;

}  // namespace

Importer::Importer(Evaluator& evaluator, Assessor& assessor, Corpus& corpus, const SyncOptions& options,
                   const Sources& sources)
    : evaluator_{evaluator}, assessor_{assessor}, corpus_{corpus}, options_{options}, sources_{sources} {
  evaluator.constrain(batch_);
}

void Importer::begin() {
  for (SeedId id = 0; id < corpus_.size(); ++id) {
    Entry& entry = corpus_[id];
    if (!entry.usable()) continue;
    note_contents(entry.test());
    divide_work(entry);
  }
}

bool Importer::note_contents(ByteView bytes) {
  if (contents_.size() == kMostContents) contents_.clear();
  return contents_.insert(std::hash<std::string_view>{}(as_text(bytes))).second;
}

void Importer::import_from(Source& source) {
  batch_.clear();
  origins_.clear();
  const std::size_t most = std::clamp<std::uint64_t>(evaluator_.runs_left(), 1, evaluator_.runs_per_piece());
  for (int tries = 0; tries < kTriesPerBatch && batch_.size() < most && !batch_.full(); ++tries) {
    if (!source.ready(Source::Clock::now())) break;
    const std::optional<Offer> offer = source.take(bytes_);
    if (!offer) continue;
    if (offer->trimmed) {
      const auto copy = imported_.find({source.label(), offer->id});
      if (copy != imported_.end()) trimmed_[copy->second] = bytes_;
    } else if (note_contents(bytes_)) {
      batch_.add(evaluator_.fuzzes_options() ? head_of(bytes_) : ByteView{}, input_of(bytes_));
      origins_.push_back({.operation = kSync,
                          .parent = offer->id,
                          .peer = source.label(),
                          .confirmed_path = offer->confirmed_path});
    }
  }

  if (!batch_.empty()) {
    const SeedId first = corpus_.size();
    evaluator_.run(batch_, Detail::kNovelty, kSync);
    gains_.clear();
    assessor_.assess(
        batch_, [&](std::size_t i) { return origins_[i]; }, gains_);
    for (SeedId id = first; id < corpus_.size(); ++id) divide_work(corpus_[id]);
  }
  evaluator_.poll();
  // An interruption may have kept some from being run or confirmed.
  if (!evaluator_.interrupted()) source.commit();
}

void Importer::adopt_trimmed() {
  while (!trimmed_.empty() && !evaluator_.stopping()) {
    auto node = trimmed_.extract(trimmed_.begin());
    Entry& entry = corpus_[node.key()];
    batch_.clear();
    batch_.add(entry.head, input_of(node.mapped()));
    const ByteView bytes = input_of(batch_.input(0));
    if (bytes.size() >= entry.bytes.size()) continue;
    evaluator_.run(batch_, Detail::kTrace, kSync);
    if (batch_.results().empty()) return;
    // The peer may run another build, in which the cuts make a difference.
    const RunResult& result = batch_.results()[0];
    entry.sharing.trimmed_there =
        evaluator_.objective().explores(result) && result.path_hash == entry.path_hash;
    if (entry.sharing.trimmed_there) corpus_.shorten(entry, {bytes.begin(), bytes.end()}, result);
  }
}

void Importer::divide_work(Entry& entry) {
  if (!entry.seed.empty()) entry.sharing.ours = options_.share.holds(entry.seed);
  // A foreign input counts as a find, and the other instances import it from here.
  const Peer* const finder = sources_.peer(entry.peer);
  if (finder == nullptr) return;

  imported_[{entry.peer, entry.source}] = entry.id;
  const bool attended = finder->has_journal() && std::ranges::count(options_.retired, entry.peer) == 0;
  entry.sharing = {.ours = options_.share.holds(entry.peer + "," + std::to_string(entry.source)),
                   .attended = attended,
                   .trimmed_there = attended};
}

}  // namespace beagle
