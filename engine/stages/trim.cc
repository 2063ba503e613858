// Removes the blocks of an entry that make no difference to its path, at its first visit.

#include <algorithm>
#include <bit>

#include "engine/mutation/messages.h"
#include "engine/stages/stage.h"

namespace beagle {
namespace {

constexpr std::size_t kLeastBlock = 4;
constexpr std::size_t kFirstFraction = 16;
constexpr Operation kTrim{"trim", "trim", StageKind::kTrim};

/// AFL's trimming, in which each try depends on the one before. To fill a batch, it guesses that the next
/// tries will all end as the last did, and throws away what follows a wrong guess. The result is that of
/// trying one at a time.
class Trimmer {
 public:
  /// `whole` is the entry's own run.
  Trimmer(Visit& visit, const RunResult& whole)
      : visit_{visit},
        whole_{whole},
        with_features_{visit.tuning().extra_features && !whole.features.empty()},
        bytes_{visit.entry().bytes} {}

  /// Blocks would seldom fit them.
  void drop_messages() {
    const Bytes whole = bytes_;
    std::vector<ByteView> kept = messages_in(whole);
    for (std::ptrdiff_t index = std::ssize(kept) - 1; index >= 0 && kept.size() > 1 && !visit_.over();
         --index) {
      std::vector<ByteView> fewer = kept;
      fewer.erase(fewer.begin() + index);
      Bytes shorter = input_with(fewer);
      const std::optional<RunResult> result = visit_.probe_one(shorter);
      if (!result || !visit_.takes_path(*result, whole_.path_hash) ||
          !visit_.evaluator().fits(shorter.size()))
        continue;
      kept = std::move(fewer);
      bytes_ = std::move(shorter);
      cost_ = result->cost;
    }
  }

  /// Gives what is left, and the cost of running it.
  std::pair<Bytes, std::uint64_t> run(std::uint32_t finest) && {
    for (std::size_t block = block_for(kFirstFraction); block >= block_for(finest); block /= 2) {
      // The first block always stays.
      for (offset_ = block; offset_ < bytes_.size() && !visit_.over();) try_batch(block);
    }
    return {std::move(bytes_), cost_};
  }

 private:
  [[nodiscard]] std::size_t block_for(std::size_t fraction) const {
    return std::max(std::bit_ceil(bytes_.size()) / fraction, kLeastBlock);
  }

  void add_without(std::size_t begin, std::size_t end) {
    const ByteView bytes = bytes_;
    const ByteView tail = bytes.subspan(std::min(end, bytes.size()));
    std::ranges::copy(tail, std::ranges::copy(bytes.first(begin), visit_.batch().next_input().begin()).out);
    visit_.batch().commit(begin + tail.size());
  }

  void try_batch(std::size_t block) {
    visit_.begin_batch();
    for (std::size_t at = offset_;
         at < bytes_.size() && visit_.batch().size() < guesses_ && visit_.has_room(); at += block) {
      add_without(expect_cuts_ ? offset_ : at, at + block);
    }
    visit_.probe(with_features_ ? Detail::kTrace : Detail::kPathHash, visit_.tuning().judge_trimming);

    for (const RunResult& result : visit_.batch().results()) {
      const std::size_t removed = std::min(block, bytes_.size() - offset_);
      // What is too short has run with padding, which the file would lack.
      const bool cut = visit_.takes_path(result, whole_.path_hash) &&
                       (!with_features_ || std::ranges::equal(result.features, whole_.features)) &&
                       visit_.evaluator().fits(bytes_.size() - removed);
      if (cut) {
        cost_ = result.cost;
        const auto first = bytes_.begin() + static_cast<std::ptrdiff_t>(offset_);
        bytes_.erase(first, first + static_cast<std::ptrdiff_t>(removed));
      } else {
        offset_ += block;
      }
      if (cut != expect_cuts_) {
        expect_cuts_ = cut;
        guesses_ = kFirstGuesses;
        return;
      }
    }
    guesses_ = std::min<std::size_t>(guesses_ * 2, wire::kMaxBatchInputs);
  }

  static constexpr std::size_t kFirstGuesses = 2;

  Visit& visit_;
  const RunResult whole_;
  /// They must stay too, since the entry may have been kept for one.
  const bool with_features_;
  Bytes bytes_;
  std::uint64_t cost_ = 0;
  std::size_t offset_ = 0;
  bool expect_cuts_ = false;
  std::size_t guesses_ = kFirstGuesses;
};

class TrimStage : public Stage {
 public:
  TrimStage(Visit& visit, bool enabled, bool has_messages)
      : Stage{visit, "trim", {&kTrim, 1}}, enabled_{enabled}, has_messages_{has_messages} {}

  void prepare(VisitRequest& /*request*/) override {
    Entry& entry = visit_.entry();
    // Runs that are cut to fit would say nothing about the rest of it.
    if (!enabled_ || trimmed_[entry] || entry.sharing.trimmed_there ||
        !visit_.evaluator().fits(entry.bytes.size()))
      return;
    if (entry.bytes.size() > kLeastBlock) {
      visit_.begin(kTrim);
      // The entry's own hash may be from a run that also set up something for the life of its process.
      std::optional<RunResult> whole = visit_.run_unchanged();
      if (!whole) return;
      std::vector<Hit> hits;
      whole->keep_in(hits);
      Trimmer trimmer{visit_, *whole};
      if (has_messages_) trimmer.drop_messages();
      auto [shorter, cost] = std::move(trimmer).run(finest_fraction());
      whole->cost = cost;
      bytes_before_ += entry.bytes.size();
      bytes_removed_ += entry.bytes.size() - shorter.size();
      if (shorter.size() < entry.bytes.size()) visit_.corpus().shorten(entry, std::move(shorter), *whole);
    }
    trimmed_[entry] = !visit_.evaluator().stopping();
  }

  void save(StateWriter& out) const override {
    for (const bool trimmed : trimmed_.values) out.put_flag(trimmed);
  }
  void load(StateReader& in) override {
    while (!in.at_end() && trimmed_.values.size() < visit_.corpus().size())
      trimmed_.values.push_back(in.get_flag());
  }
  void resume(const Status& earlier) override {
    bytes_before_ = earlier.bytes_before_trim;
    bytes_removed_ = earlier.bytes_trimmed;
  }
  void describe(Status& status) const override {
    status.bytes_before_trim = bytes_before_;
    status.bytes_trimmed = bytes_removed_;
  }

 private:
  /// A format that holds offsets can hardly be trimmed at all, and the fine passes are most of the runs.
  [[nodiscard]] std::uint32_t finest_fraction() const {
    constexpr std::uint64_t kBytesPerRemovedByte = 32;
    const bool pays = bytes_removed_ * kBytesPerRemovedByte >= bytes_before_;
    return pays ? visit_.tuning().trim_finest_fraction : visit_.tuning().futile_trim_fraction;
  }

  const bool enabled_, has_messages_;
  PerEntry<bool> trimmed_;
  std::uint64_t bytes_before_ = 0, bytes_removed_ = 0;
};

}  // namespace

std::unique_ptr<Stage> trim_stage(Visit& visit, const CampaignOptions& options) {
  // A harness may rely on getting only what its own mutator has made.
  const bool only_its_own = options.custom_mutators_only && visit.evaluator().harness_mutates();
  return std::make_unique<TrimStage>(visit, options.trim && !only_its_own,
                                     options.target.network.has_value());
}

}  // namespace beagle
