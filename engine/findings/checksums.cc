#include "engine/findings/checksums.h"

#include <algorithm>

#include "base/wire/comparisons.h"

namespace beagle {
namespace {

/// For one input. Each needs a process.
constexpr int kMostAudits = 16;
constexpr std::uint64_t kLeastLocatable = 0x100;
/// A site is given up when its failures pass this many for each repair, and for the one that it starts with.
constexpr std::uint32_t kFailuresPerRepair = 16;

void write_in_place(const Patch& patch, Bytes& input) {
  std::fill_n(std::ranges::copy(patch.bytes.bytes(), input.begin() + patch.position).out, patch.padding, 0);
}

}  // namespace

std::vector<Patch> patches_in_place(ByteView input, const OperandPair& pair) {
  PatchFinder finder{input, input};
  finder.locate({&pair.found, 1}, pair.integer);
  std::vector<Patch> patches;
  finder.add_patches(pair, patches);
  std::erase_if(patches,
                [](const Patch& patch) { return patch.removed != patch.bytes.size() + patch.padding; });
  return patches;
}

void Checksums::add(std::uint32_t site, bool stored_on_left) {
  const auto shares_slot = [site](std::uint32_t other) {
    return other % wire::kForcedSlots == site % wire::kForcedSlots;
  };
  if (std::ranges::any_of(forced_, shares_slot) || std::ranges::count(records_, site, &Record::site) > 0)
    return;
  records_.push_back({site, stored_on_left});
  forced_.push_back(site);
}

Checksums::Audit Checksums::audit(Bytes input) {
  --audits_left_;
  const Forcing forcing{*this};
  Audit audit{std::move(input)};
  const std::span<const Comparison> tests = evaluator_.comparisons_of_find(audit.input, kChecksum);
  audit.comparisons = tests.size();
  for (const Comparison& test : tests) {
    if (!test.can_be_forced || std::ranges::count(forced_, test.site) == 0) continue;
    Record& record = *std::ranges::find(records_, test.site, &Record::site);
    OperandPair sums{Operand{test.left}, Operand{test.right}, test.kind == Comparison::Kind::kInteger};
    if (!record.stored_on_left) std::swap(sums.found, sums.wanted);
    // A blank field could be anywhere, so the unforced run will not get past this test.
    if (sums.integer && sums.found.value() < kLeastLocatable) break;
    if (sums.found != sums.wanted) audit.mismatches.push_back({&record, sums});
  }
  return audit;
}

/// The last goes first, since a sum that is tested later most often lies within what an earlier one covers.
std::optional<Checksums::Audit> Checksums::mend_last(const Audit& broken) {
  const Mismatch& last = broken.mismatches.back();
  const auto like_last = [&](const Audit& audit) {
    return std::ranges::count_if(audit.mismatches, [&](const Mismatch& each) { return each.is_like(last); });
  };
  const std::vector<Patch> patches = patches_in_place(broken.input, last.sums);
  const auto attempt = [&](std::span<const Patch> chosen) -> std::optional<Audit> {
    if (audits_left_ <= 0) return std::nullopt;
    Bytes input = broken.input;
    for (const Patch& patch : chosen) write_in_place(patch, input);
    Audit mended = audit(std::move(input));
    // A patch in the wrong place may stop the run before it gets to the test.
    const bool derailed = mended.comparisons + 2 < broken.comparisons - broken.comparisons / 8;
    if (derailed || like_last(mended) >= like_last(broken)) return std::nullopt;
    return mended;
  };
  for (std::size_t index = patches.size(); index-- > 0;) {
    if (std::optional<Audit> mended = attempt({&patches[index], 1})) return mended;
  }
  // Copies of a block are logged as one.
  return patches.size() > 1 ? attempt(patches) : std::nullopt;
}

/// If there is only one site, the sums that it tests seldom cover each other, and then need no more audits.
bool Checksums::mend_all(Audit& broken) {
  std::vector<Patch> all;
  for (const Mismatch& mismatch : broken.mismatches) {
    const std::vector<Patch> patches = patches_in_place(broken.input, mismatch.sums);
    if (patches.size() != 1) return false;
    all.push_back(patches.front());
  }
  for (const Patch& patch : all) write_in_place(patch, broken.input);
  ++broken.mismatches.front().record->repairs;
  return true;
}

Bytes Checksums::repair(ByteView input) {
  audits_left_ = kMostAudits;
  Audit state = audit({input.begin(), input.end()});
  while (!state.mismatches.empty() && audits_left_ > 0 && !(forced_.size() == 1 && mend_all(state))) {
    Record& record = *state.mismatches.back().record;
    if (std::optional<Audit> mended = mend_last(state)) {
      ++record.repairs;
      state = std::move(*mended);
      continue;
    }
    // What is new about the input may come before this test.
    state.mismatches.pop_back();
    audits_left_ -= kMostAudits / 4;
    if (++record.failures > kFailuresPerRepair * (record.repairs + 1)) std::erase(forced_, record.site);
  }
  return std::move(state.input);
}

}  // namespace beagle
