#include "engine/stages/trim.h"

#include <algorithm>
#include <bit>

namespace beagle {
namespace {

constexpr std::size_t kLeastBlock = 4;
constexpr std::size_t kFirstFraction = 16;

/// A format that holds offsets can hardly be trimmed at all, and the fine passes are most of the runs.
std::uint32_t finest_fraction(const Workbench& bench) {
  constexpr std::uint64_t kBytesPerTrimmedByte = 32;
  const Statistics& so_far = bench.statistics;
  const bool pays = so_far.bytes_trimmed * kBytesPerTrimmedByte >= so_far.bytes_before_trim;
  return pays ? bench.tuning.trim_finest_fraction : bench.tuning.futile_trim_fraction;
}

bool fits(const Visit& visit, std::size_t length) {
  const CampaignOptions& options = visit.bench().runner.options();
  return length >= options.min_length && length <= options.max_length;
}

/// AFL's trimming, in which each try depends on the one before. To fill a batch, it guesses that the next
/// tries will all end as the last did, and throws away what follows a wrong guess. The result is that of
/// trying one at a time.
class Trimmer {
 public:
  Trimmer(Visit& visit, std::uint32_t path_hash)
      : visit_{visit}, path_hash_{path_hash}, bytes_{visit.entry().bytes} {}

  /// Gives what is left, and the cost of running it.
  std::pair<Bytes, std::uint64_t> run() && {
    const std::uint32_t finest = finest_fraction(visit_.bench());
    for (std::size_t block = block_for(kFirstFraction); block >= block_for(finest); block /= 2) {
      visit_.begin_stage(Stage::kTrim, bytes_.size() / block);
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
    const Origin origin{.stage = Stage::kTrim, .parent = visit_.entry().id};
    visit_.probe(
        Detail::kPathHash, [&](std::size_t) { return origin; }, visit_.bench().tuning.judge_trimming);

    for (const RunResult& result : visit_.batch().results()) {
      const std::size_t removed = std::min(block, bytes_.size() - offset_);
      // What is too short has run with padding, which the file would lack.
      const bool cut = result.outcome == Outcome::kOk && result.path_hash == path_hash_ &&
                       fits(visit_, bytes_.size() - removed);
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
  const std::uint32_t path_hash_;
  Bytes bytes_;
  std::uint64_t cost_ = 0;
  std::size_t offset_ = 0;
  bool expect_cuts_ = false;
  std::size_t guesses_ = kFirstGuesses;
};

}  // namespace

void trim(Visit& visit) {
  Entry& entry = visit.entry();
  Workbench& bench = visit.bench();
  // Runs that are cut to fit would say nothing about the rest of it.
  if (!fits(visit, entry.bytes.size())) return;
  if (entry.bytes.size() > kLeastBlock) {
    visit.begin_stage(Stage::kTrim, 0);
    // The entry's own hash may be from a run that also set up something for the life of its process.
    const std::optional<RunResult> whole = visit.run_unchanged();
    if (!whole) return;
    const std::vector<Hit> trace(whole->trace.begin(), whole->trace.end());
    auto [shorter, cost] = Trimmer{visit, whole->path_hash}.run();
    bench.statistics.bytes_before_trim += entry.bytes.size();
    bench.statistics.bytes_trimmed += entry.bytes.size() - shorter.size();
    if (shorter.size() < entry.bytes.size()) bench.corpus.shorten(entry, std::move(shorter), trace, cost);
  }
  entry.trimmed = !bench.runner.stopping();
}

}  // namespace beagle
