// Climbs where edges give no foothold, after WingFuzz (Wang and others, USENIX Security 2024). An input is
// kept while it is the first to have read a cell of a constant table, or the nearest to making a comparison
// true.

#include <algorithm>
#include <bit>
#include <unordered_map>

#include "engine/stages/tactics/tactic.h"

namespace beagle {
namespace {

using std::uint32_t;

/// Past this, or kMaxBytes, the older half goes.
constexpr std::size_t kMaxOwners = 8192;

class DataTactic : public Tactic {
 public:
  explicit DataTactic(Visit& visit) : Tactic{visit, "data"} {}

  bool begin_turn() override { return visit_.evaluator().score(true); }
  void end_turn() override { visit_.evaluator().score(false); }
  [[nodiscard]] uint32_t slowness() const override { return kScoringSlowdown; }

  void step() override {
    for (const SeedId id : visit_.corpus().favoured()) {
      const Entry& entry = visit_.corpus()[id];
      if (std::exchange(scored_[entry], true)) continue;
      prepare_copy(entry);
      return run_for({entry.bytes, id});
    }
    const Entry& favourite = random_favourite();
    // A copy, since the batch may replace it.
    const Specimen parent = owners_.empty() || visit_.rng().below(4) == 0
                                ? Specimen{favourite.bytes, favourite.id}
                                : owners_[recent_index(owners_.size())].specimen;
    prepare_mutants(parent, kMutantsPerStep, random_favourite().bytes);
    run_for(parent);
  }

 private:
  struct Owner {
    /// They rise along owners_.
    std::uint64_t serial;
    Specimen specimen;
    uint32_t features;
  };

  void run_for(const Specimen& parent) {
    visit_.explore(Detail::kNovelty);
    const std::span<const RunResult> results = visit_.batch().results();
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (!results[i].novel || !visit_.evaluator().objective().explores(results[i])) continue;
      const auto won =
          std::ranges::count_if(hits_between(results[i].features, wire::kCells.first, wire::kScores.end()),
                                [&](Hit hit) { return claim(hit); });
      if (won == 0) continue;
      owners_.push_back({next_serial_++, child_of(parent, i), static_cast<uint32_t>(won)});
      bytes_ += owners_.back().specimen.bytes.size();
    }
    if (owners_.size() > kMaxOwners || bytes_ > kMaxBytes)
      drop(owners_.begin(), owners_.begin() + std::ssize(owners_) / 2);
  }

  /// For the next owner. Gives whether the feature is new.
  bool claim(Hit hit) {
    SeenCoverage& seen = visit_.evaluator().seen();
    if (!seen.add_feature(hit)) return false;
    const uint32_t counter = edge_of(hit);
    if (counter < wire::kScores.first) return true;
    // All that is less counts as seen too, which is how the target knows not to tell of it.
    const uint32_t site = counter - counter % wire::kCountersPerScore;
    for (uint32_t lower = site; lower < counter; ++lower) seen.add_feature(make_hit(lower, 0xff));
    seen.add_feature(make_hit(counter, static_cast<std::uint8_t>(bucket_of(hit) - 1)));

    const auto [holder, is_first] = holders_.try_emplace(site, next_serial_);
    if (is_first) return true;
    const std::uint64_t beaten = std::exchange(holder->second, next_serial_);
    if (beaten == next_serial_) return false;
    const auto loser = std::ranges::lower_bound(owners_, beaten, {}, &Owner::serial);
    if (loser != owners_.end() && loser->serial == beaten && --loser->features == 0) drop(loser, loser + 1);
    return true;
  }

  void drop(std::vector<Owner>::iterator first, std::vector<Owner>::iterator last) {
    for (const Owner& owner : std::span{first, last}) bytes_ -= owner.specimen.bytes.size();
    owners_.erase(first, last);
  }

  PerEntry<bool> scored_;
  std::vector<Owner> owners_;
  std::size_t bytes_ = 0;
  /// By a site's first counter, the serial of the owner of its best score.
  std::unordered_map<uint32_t, std::uint64_t> holders_;
  std::uint64_t next_serial_ = 0;
};

}  // namespace

std::unique_ptr<Tactic> data_tactic(Visit& visit) { return std::make_unique<DataTactic>(visit); }

}  // namespace beagle
