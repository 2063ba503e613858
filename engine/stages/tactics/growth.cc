// Tries inputs that are many times longer than the queue's, with more of their records: one repeated, or
// those of other entries.

#include <algorithm>

#include "engine/stages/tactics/tactic.h"

namespace beagle {
namespace {

constexpr std::uint32_t kMutantsPerGrowth = 8;
/// An input gains up to 2 to the power of 8 to 15 bytes.
constexpr std::uint32_t kLeastGrowth = 256;
constexpr std::uint32_t kDoublings = 8;

class GrowthTactic : public Tactic {
 public:
  explicit GrowthTactic(Visit& visit) : Tactic{visit, "grow"} {}

  void step() override {
    Rng& rng = visit_.rng();
    const Entry& entry = random_favourite();
    const auto size = static_cast<std::uint32_t>(entry.bytes.size());
    // The lesser of two, since the work grows with the length.
    const std::uint32_t doublings = rng.below(1 + rng.below(kDoublings));
    const std::size_t wanted = std::min(kLeastGrowth << doublings, wire::kMaxInputSize - size);
    const std::uint32_t at = rng.coin() ? size : 1 + rng.below(size);
    const ByteView repeated =
        ByteView{entry.bytes}.first(at).last(1 + rng.below(std::min(at, 1U << rng.below(10))));
    const bool repeats = rng.below(4) != 0;

    added_.clear();
    while (added_.size() < wanted) {
      const ByteView part = repeats ? repeated : random_favourite().bytes;
      added_.insert(added_.end(), part.begin(), part.end());
    }
    // Whole records if they fit.
    added_.resize(std::min<std::size_t>(added_.size(), wire::kMaxInputSize - size));
    Specimen longer{entry.bytes, entry.id};
    longer.bytes.insert(longer.bytes.begin() + at, added_.begin(), added_.end());
    prepare_mutants(longer, kMutantsPerGrowth, random_favourite().bytes);
    visit_.explore(Detail::kNovelty);
  }

 private:
  Bytes added_;
};

}  // namespace

std::unique_ptr<Tactic> growth_tactic(Visit& visit) { return std::make_unique<GrowthTactic>(visit); }

}  // namespace beagle
