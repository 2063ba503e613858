// Finds the comparisons that test a checksum. In a sound input both sides of one are equal and the input
// holds their value. When a byte nearby changes, one side stays, and the other becomes something that it does
// not hold.

#include <algorithm>
#include <unordered_map>

#include "engine/stages/budget.h"
#include "engine/stages/stage.h"

namespace beagle {
namespace {

constexpr Operation kSums{kChecksum, "checksum", StageKind::kComparisons};
/// Sizes and counts are mostly less, and are found in any input by chance.
constexpr std::uint64_t kLeastSum = 0x400;
/// From the stored sum, to the bytes that are changed.
constexpr int kOffsets[] = {-5, 1, -8, 9, -13, 29, -23, 65, -47};
/// A site is cleared after this many trials, each in another entry.
constexpr int kTrials = 3;

class ChecksumStage : public Stage {
 public:
  ChecksumStage(Visit& visit, bool enabled) : Stage{visit, "checksums", {&kSums, 1}}, enabled_{enabled} {}

  void run(const VisitPlan& plan) override {
    const Entry& entry = visit_.entry();
    if (!enabled_ || plan.havoc_runs == 0 || (entry.found() && !entry.new_edge) || !budget_.allows()) return;
    if (std::exchange(examined_[entry], true)) return;
    for (const Suspect& suspect : suspects()) {
      if (!budget_.allows() || visit_.over()) return;
      ++trials_[suspect.site];
      try_out(suspect);
    }
  }

  void describe(Status& status) const override {
    status.checksums = static_cast<std::uint32_t>(visit_.checksums().sites().size());
  }

 private:
  struct Suspect {
    std::uint32_t site;
    Operand sum;
    bool integer;
    std::uint32_t position;
  };

  /// A sum may lie behind one that is known.
  std::span<const Comparison> log(ByteView input) {
    budget_.charge(work_of_logging(visit_.entry()));
    const Checksums::Forcing forcing{visit_.checksums()};
    return visit_.evaluator().comparisons(input, kSums.name);
  }

  static std::optional<std::uint32_t> place_of(ByteView input, const Operand& value, bool integer) {
    if (value.size() < 2) return std::nullopt;
    Bytes other{value.bytes().begin(), value.bytes().end()};
    other[0] ^= 1;
    const std::vector<Patch> patches = patches_in_place(input, {value, Operand{other}, integer});
    return patches.empty() ? std::nullopt : std::optional{patches.front().position};
  }

  std::vector<Suspect> suspects() {
    std::vector<Suspect> found;
    const ByteView input = visit_.entry().bytes;
    // Each search reads the whole input.
    int searches = 32;
    for (const Comparison& test : log(input)) {
      const bool integer = test.kind == Comparison::Kind::kInteger;
      const Operand sum{test.left};
      if (!test.can_be_forced || sum != Operand{test.right} || (integer && sum.value() < kLeastSum)) continue;
      if (trials_[test.site] >= kTrials || std::ranges::count(found, test.site, &Suspect::site) > 0) continue;
      if (integer && sum.value() >> 32 != 0 && sum.value() >> 47 == 0) continue;  // An address.
      if (searches-- == 0) break;
      if (const auto position = place_of(input, sum, integer))
        found.push_back({test.site, sum, integer, *position});
    }
    return found;
  }

  void try_out(const Suspect& suspect) {
    Bytes input = visit_.entry().bytes;
    // By side, the sum's last changed value.
    std::optional<Operand> computed[2];
    for (const int offset : kOffsets) {
      // One before the start wraps around, too.
      const std::size_t at =
          suspect.position + static_cast<std::size_t>(offset) + (offset > 0 ? suspect.sum.size() : 0);
      if (at >= input.size()) continue;
      const auto change = static_cast<std::uint8_t>(1 + visit_.rng().below(7));
      input[at] ^= change;
      for (const Comparison& test : log(input)) {
        if (test.site != suspect.site) continue;
        const bool stored_on_left = Operand{test.left} == suspect.sum;
        const Operand other{stored_on_left ? test.right : test.left};
        if (stored_on_left == (Operand{test.right} == suspect.sum) || place_of(input, other, suspect.integer))
          continue;
        if (std::exchange(computed[stored_on_left], other).value_or(other) != other)
          return visit_.checksums().add(suspect.site, stored_on_left);
        break;
      }
      input[at] ^= change;
    }
  }

  const bool enabled_;
  StageBudget budget_{visit_, 10'000, 0.02};
  /// Since this start: the sites may be others in a rebuilt target.
  PerEntry<bool> examined_;
  std::unordered_map<std::uint32_t, int> trials_;
};

}  // namespace

std::unique_ptr<Stage> checksum_stage(Visit& visit, const CampaignOptions& options) {
  // A post-processor is the user's own repair, and hides where the sums are stored.
  const bool repairable =
      !options.crash_exploration && !options.only_ascii && !visit.evaluator().mutators().post_processes();
  return std::make_unique<ChecksumStage>(
      visit, options.techniques.checksums && repairable && studies_entries(visit, options));
}

}  // namespace beagle
