#include "engine/mutation/operands.h"

#include <bit>

#include "engine/mutation/words.h"

namespace beagle {

std::uint64_t Operand::value() const { return load_word<std::uint64_t>(bytes_.data()); }

std::uint32_t significant_bytes(std::uint64_t value, std::uint32_t size) {
  const std::uint64_t top_aligned = value << (64 - 8 * size);
  // A negative number keeps one of its leading ones.
  const int spare_bits = std::max(std::countl_zero(top_aligned), std::countl_one(top_aligned) - 1);
  return size - std::min(static_cast<std::uint32_t>(spare_bits) / 8, size - 1);
}

void Operands::add(std::uint64_t key, const OperandPair& pair, Rng& rng) {
  const auto [known, is_new] = places_.try_emplace(key, static_cast<std::uint32_t>(pairs_.size()));
  if (is_new && pairs_.size() < kCapacity) {
    pairs_.emplace_back();
    keys_.push_back(key);
  } else if (is_new) {
    known->second = rng.below(kCapacity);
    places_.erase(keys_[known->second]);
    keys_[known->second] = key;
  }
  pairs_[known->second] = pair;
  latest_.push_back(known->second);
}

const OperandPair& Operands::pick(Rng& rng) const {
  if (!latest_.empty() && rng.coin()) {
    return pairs_[latest_[rng.below(static_cast<std::uint32_t>(latest_.size()))]];
  }
  return pairs_[rng.below(static_cast<std::uint32_t>(pairs_.size()))];
}

}  // namespace beagle
