#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/state.h"
#include "darwin/distribution.h"

namespace beagle::darwin {

/// Remembers the latest finds, and estimates how many of them any distribution would have made.
///
/// Finds are too few to share out: a child differs from its parent in one gene, and telling the two apart by
/// their own finds takes hundreds. So every find counts for every candidate, by how much likelier that
/// candidate was to draw its operators than the mix that did (importance sampling). The odds of a whole stack
/// of 128 are all or nothing, so a stack is cut into short pieces that share its credit.
class FindLedger {
 public:
  static constexpr std::size_t kCapacity = 512;
  /// Only this many of a stack's operators are looked at.
  static constexpr std::size_t kSampleLength = 32;
  static constexpr std::size_t kPieceLength = 2;
  /// Caps a piece's odds, or one lucky find would make a rarely tried candidate look unbeatable.
  static constexpr double kMaxOdds = 16;

  /// Bit i stands for the i-th of up to 64 readers, each of which may be shown different finds.
  using Readers = std::uint64_t;
  static constexpr Readers kAllReaders = ~Readers{0};

  FindLedger() { finds_.reserve(kCapacity); }

  /// `stack` was drawn from one of `mix`, each of which was as likely. Pushes out the oldest find when full.
  void add(std::span<const OperatorId> stack, std::span<const Distribution> mix, double worth,
           Readers readers);

  /// The worth that `candidate` would have found in the mix's place, of the finds shown to any of `readers`.
  [[nodiscard]] double estimate(const Distribution& candidate, Readers readers) const;

  [[nodiscard]] bool empty() const { return finds_.empty(); }

  void save(StateWriter& out) const;
  [[nodiscard]] static FindLedger load(StateReader& in);

 private:
  struct Find {
    std::array<OperatorId, kSampleLength> operators{};
    /// Per piece, 1 over the mix's chance of drawing it.
    std::array<float, kSampleLength> rarity{};
    std::uint8_t pieces = 0;
    std::uint8_t piece_length = 0;
    double worth = 0;
    Readers readers = 0;

    [[nodiscard]] double chance(std::size_t piece, const Distribution& distribution) const;
  };

  std::vector<Find> finds_;
  /// The place of the oldest find, once there are kCapacity.
  std::size_t oldest_ = 0;
};

}  // namespace beagle::darwin
