#include "schedulers/seed/seed_set.h"

#include <algorithm>

namespace beagle {
namespace {

constexpr std::uint64_t kLowBitOfEachByte = 0x0101010101010101U;
constexpr std::uint64_t kCounterLimit = 255;

}  // namespace

std::span<const std::uint64_t> SeedSet::bits() {
  if (mirrored_ < slots_.size()) bits_.resize(slots_.back() / 64 + 1);
  for (; mirrored_ < slots_.size(); ++mirrored_) {
    bits_[slots_[mirrored_] / 64] |= std::uint64_t{1} << (slots_[mirrored_] % 64);
  }
  return bits_;
}

SeedTally::SeedTally(std::span<std::uint64_t> totals, std::size_t seed_count)
    : totals_{totals}, seed_count_{seed_count}, words_{(totals.size() + 63) / 64}, counters_(8 * words_) {}

void SeedTally::add(SeedSet& set, std::uint64_t amount) {
  // A word of the bit string costs about as much as one scattered addition, for each 1 in `amount`.
  if (set.size() <= (seed_count_ / 64 + 1) * amount) {
    for (const SeedSet::Slot slot : set.slots()) {
      if (slot >= totals_.size()) break;
      totals_[slot] += amount;
    }
    return;
  }

  if (uncarried_ + amount > kCounterLimit) carry();
  uncarried_ += amount;
  const std::span<const std::uint64_t> bits = set.bits();
  const std::size_t words = std::min(bits.size(), words_);
  for (std::uint64_t repeat = 0; repeat < amount; ++repeat) {
    for (unsigned plane = 0; plane < 8; ++plane) {
      std::uint64_t* const counters = counters_.data() + plane * words_;
      for (std::size_t word = 0; word < words; ++word)
        counters[word] += (bits[word] >> plane) & kLowBitOfEachByte;
    }
  }
}

void SeedTally::carry() {
  if (uncarried_ == 0) return;
  for (std::size_t slot = 0; slot < totals_.size(); ++slot) {
    totals_[slot] += (counters_[slot % 8 * words_ + slot / 64] >> (slot & 56)) & 0xFF;
  }
  std::fill(counters_.begin(), counters_.end(), 0);
  uncarried_ = 0;
}

}  // namespace beagle
