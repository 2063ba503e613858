#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "base/bytes.h"
#include "base/rng.h"

namespace beagle {

/// A copy of one side of a comparison.
class Operand {
 public:
  static constexpr std::size_t kMaxSize = 32;

  Operand() = default;
  explicit Operand(ByteView bytes) : size_{static_cast<std::uint8_t>(std::min(bytes.size(), kMaxSize))} {
    std::copy_n(bytes.begin(), size_, bytes_.begin());
  }

  [[nodiscard]] ByteView bytes() const { return {bytes_.data(), size_}; }
  [[nodiscard]] std::uint32_t size() const { return size_; }
  /// Of a little-endian integer, without its sign.
  [[nodiscard]] std::uint64_t value() const;

  bool operator==(const Operand&) const = default;

 private:
  std::array<std::uint8_t, kMaxSize> bytes_{};
  std::uint8_t size_ = 0;
};

/// The target compared `found`, which may have come from the input, with `wanted`.
struct OperandPair {
  Operand found;
  Operand wanted;
  bool integer = false;
  /// The neighbours of `wanted` matter too.
  bool ordered = false;
};

/// The fewest low bytes from which an integer of `size` bytes could have been widened.
[[nodiscard]] std::uint32_t significant_bytes(std::uint64_t value, std::uint32_t size);

/// The comparisons that havoc draws on: the latest of each kind.
class Operands {
 public:
  static constexpr std::uint32_t kCapacity = 4096;

  [[nodiscard]] bool empty() const { return pairs_.empty(); }

  /// Those that add() gets from now on are from one more run.
  void begin_run() { latest_.clear(); }
  /// Takes the place of an earlier pair with the same `key`. `pair.wanted` is not empty.
  void add(std::uint64_t key, const OperandPair& pair, Rng& rng);

  /// Half of the time from the latest run, which is often of the entry being mutated. Needs !empty().
  [[nodiscard]] const OperandPair& pick(Rng& rng) const;

 private:
  std::vector<OperandPair> pairs_;
  std::vector<std::uint64_t> keys_;
  std::unordered_map<std::uint64_t, std::uint32_t> places_;
  std::vector<std::uint32_t> latest_;
};

}  // namespace beagle
