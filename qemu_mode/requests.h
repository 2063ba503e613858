#pragma once

// The shim asks things of the plugin by a system call that no kernel has. Its arguments are the request, the
// address of a word for the answer, and two more that depend on the request.

#include <csignal>
#include <cstdint>

namespace beagle::qemu {

inline constexpr long kRequestCall = 0xbea61f;

enum class Request : std::uint8_t {
  /// (start, end): code that stays mapped in the fork servers, and is not the shim's.
  kAddCode,
  /// The guest is at its fork point. Gives the traits of wire::kHello that the plugin knows.
  kReachForkPoint,
  /// This process is a child of a fork server, and its coverage counts.
  kBeginChild,

  /// Gives a block that children have had to translate and this process has not, or 0.
  kNextColdBlock,
  /// (address): raise kWarmingSignal when this block has been translated.
  kInterruptAt,

  /// (address): gives where the mapping that holds it starts.
  kMappingStart,
  /// (index): gives where a system call's instruction that some child has run ends, or 0 after the last.
  kCallSite,
  /// (address): gives whether that code counts towards coverage.
  kIsCovered,
  /// (address): end this process at any system call but the one whose instruction ends there.
  kRaiseGuard,
  /// (address): the instruction there will run again, and does not begin a block.
  kWillRetry,

  // The functions of BatchCursor.
  kKeepPrefixCoverage,
  /// Gives the input's offset in wire::Orders::inputs, with its size in the upper half.
  kNextInput,
  /// (ending, signal).
  kFinishRun,
  kRetire,
};

/// libc has about as many in all.
inline constexpr std::uint32_t kMaxCallSites = 512;

/// Ignored by default, so a stray one does no harm.
inline constexpr int kWarmingSignal = SIGURG;

}  // namespace beagle::qemu
