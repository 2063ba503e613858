#pragma once

#include <cstdint>

#include "llvm_mode/runtime/rewind/parking.h"
#include "llvm_mode/runtime/rewind/run.h"

namespace beagle::runtime {

/// The libraries and read-only files that runs have mapped, kept with their pages for later ones. iconv's
/// modules and locales would otherwise be faulted in again by every run.
///
/// Like a spare block, one rests where it was, out of reach, until a run asks for it after the same history
/// of mappings. It is too many pieces to park, so making way unmaps it.
class SpareFiles {
 public:
  /// Stands for a call of mmap, the file's contents and the history. 0 if the mapping cannot be kept.
  [[nodiscard]] static std::uint64_t key_of(const Call& call, std::uint64_t history);

  /// Gives the address of the resting file with this key, now mapped as the call asks, or 0.
  [[nodiscard]] std::uintptr_t wake(std::uint64_t key, const Call& call);
  /// Takes note of what the kernel has just mapped for the call.
  void adopt(std::uint64_t key, const Call& call, std::uintptr_t address);
  /// Stands in for mapping a segment over a library. Gives false for any other fixed mapping.
  [[nodiscard]] bool map_segment(const Call& call, Range range);
  /// Whether the range lies within one file that this run has mapped.
  [[nodiscard]] bool holds(Range range) { return awake_around(range) != nullptr; }
  /// Must come before any change to the range but those above, and protections that forbid writing.
  void will_alter(Range range);
  /// Stands in for unmapping a whole file. Gives false to leave that to the kernel.
  [[nodiscard]] bool keep(Range range);
  /// Leaves the holes that a fresh process would have.
  void make_way();

 private:
  static constexpr std::uint32_t kCapacity = 32;
  static constexpr std::uint32_t kMaxSegments = 8;

  struct Spare {
    std::uint64_t key;
    Range range;
    bool rests;
    bool is_library;
    /// Of this run: its descriptor, and the segments that it has asked for and where the last one ends.
    int fd;
    std::uint32_t asked;
    std::uintptr_t reached;
    /// Digests of the calls that mapped its segments, in order.
    std::uint32_t segment_count;
    std::uint64_t segments[kMaxSegments];
  };

  [[nodiscard]] Spare* awake_around(Range range);
  void drop(Spare& spare);

  std::uint32_t count_;
  Spare spares_[kCapacity];
};

}  // namespace beagle::runtime
