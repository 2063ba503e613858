#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "base/rng.h"

namespace beagle {

/// An operator's place in the fuzzer's table of operators.
using OperatorId = std::uint8_t;
/// Bit i stands for operator i.
using OperatorSet = std::uint64_t;
inline constexpr std::size_t kMaxOperators = 64;

/// One finite number of at least 0 per operator.
using Weights = std::array<double, kMaxOperators>;

[[nodiscard]] constexpr bool contains(OperatorSet set, std::size_t id) { return ((set >> id) & 1) != 0; }

[[nodiscard]] constexpr OperatorSet first_operators(std::size_t count) {
  return count >= kMaxOperators ? ~OperatorSet{0} : (OperatorSet{1} << count) - 1;
}

/// Uniform among the members of `set`, which is not empty.
[[nodiscard]] OperatorId random_member(OperatorSet set, Rng& rng);

/// Draws operators in proportion to their weights, in about a nanosecond each (Walker's alias method).
class Distribution {
 public:
  Distribution() : Distribution{{}, 1} {}
  /// Only members of `usable`, which is not empty, are drawn. If none has a weight, they are drawn equally.
  Distribution(const Weights& weights, OperatorSet usable);

  [[nodiscard]] static Distribution uniform(OperatorSet usable) { return {{}, usable}; }

  /// They sum to 1. Draws follow them to within 2^-15, and never give an operator whose chance is 0.
  [[nodiscard]] const Weights& chances() const { return chances_; }

  void fill(std::span<OperatorId> stack, Rng& rng) const;

 private:
  /// Gives choices[0] for the first `threshold` of its 65,536 parts, and choices[1] for the rest.
  struct Column {
    std::uint16_t threshold = 0;
    std::array<OperatorId, 2> choices{};
  };

  void build_columns();

  std::array<Column, kMaxOperators> columns_{};
  std::uint32_t column_count_ = 0;
  Weights chances_{};
};

}  // namespace beagle
