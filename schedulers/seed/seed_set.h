#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace beagle {

/// A set of seeds, numbered from 0, that grows at its end.
class SeedSet {
 public:
  using Slot = std::uint32_t;

  /// `slot` is above all members.
  void append(Slot slot) { slots_.push_back(slot); }

  /// Ascending.
  [[nodiscard]] std::span<const Slot> slots() const { return slots_; }
  [[nodiscard]] std::size_t size() const { return slots_.size(); }

  /// The same as a bit string that ends with the last member's word. Made on demand, and kept.
  [[nodiscard]] std::span<const std::uint64_t> bits();

 private:
  std::vector<Slot> slots_;
  std::vector<std::uint64_t> bits_;
  /// How many of the slots are in `bits_`.
  std::size_t mirrored_ = 0;
};

/// Adds to a total per seed, for whole sets of seeds. Nearly all the time of scoring goes here.
///
/// Scattered additions cost a cache miss each. So dense sets are added from their bit strings instead, eight
/// seeds at a time, into one-byte counters that are carried over to the totals before they can overflow.
class SeedTally {
 public:
  /// Of the `seed_count` seeds, only those with a place in `totals` count. It must outlive the tally.
  SeedTally(std::span<std::uint64_t> totals, std::size_t seed_count);

  void add(SeedSet& set, std::uint64_t amount);
  /// The totals are right only after this.
  void carry();

 private:
  std::span<std::uint64_t> totals_;
  std::size_t seed_count_;
  std::size_t words_;
  /// Byte b of counters_[p * words_ + w] belongs to seed 64 w + 8 b + p.
  std::vector<std::uint64_t> counters_;
  std::uint64_t uncarried_ = 0;
};

}  // namespace beagle
