#pragma once

#include <bit>
#include <cstdint>

namespace beagle {

/// RomuDuoJr, the project's only generator. Equal seeds give equal streams on every machine.
class Rng {
 public:
  /// Both words zero is the one state that never leaves zero.
  struct State {
    std::uint64_t x;
    std::uint64_t y;
  };

  /// Spreads `seed` over the state with SplitMix64, so that neighbouring seeds give unrelated streams.
  explicit Rng(std::uint64_t seed) : state_{split_mix(seed), split_mix(seed)} {}
  explicit Rng(State state) : state_{state} {}

  std::uint64_t next() {
    const std::uint64_t x = state_.x;
    state_.x = 15241094284759029579U * state_.y;
    state_.y = std::rotl(state_.y - x, 27);
    return x;
  }

  /// Uniform in 0..limit-1, for limit >= 1. Multiplies instead of dividing; the bias is below limit / 2^32.
  std::uint32_t below(std::uint32_t limit) {
    return static_cast<std::uint32_t>(((next() >> 32) * limit) >> 32);
  }

  bool coin() { return (next() >> 63) != 0; }

  /// Uniform in [0, 1).
  double unit() { return static_cast<double>(next() >> 11) * 0x1p-53; }

  [[nodiscard]] State state() const { return state_; }

 private:
  static std::uint64_t split_mix(std::uint64_t& s) {
    std::uint64_t z = s += 0x9E3779B97F4A7C15U;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9U;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBU;
    return z ^ (z >> 31);
  }

  State state_;
};

}  // namespace beagle
