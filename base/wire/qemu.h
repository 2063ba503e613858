#pragma once

// What the fuzzer and its QEMU plugin say to each other, beyond base/wire/protocol.h. docs/qemu.md tells the
// story.

#include <cstdint>

#include "base/wire/protocol.h"

namespace beagle::wire {

/// Holds an Emulation.
inline constexpr int kEmulationFd = 188;
/// The shim, which the guest preloads by this number: LD_PRELOAD cannot hold every path.
inline constexpr int kShimFd = 189;

inline constexpr char kShimName[] = "beagle-qemu-shim.so";

/// A trait of kHello: the shim's self-test has failed, so each child translates its code anew.
inline constexpr std::uint32_t kStaysCold = 8;

/// The last block of code that ran in one of the guest's files.
struct LastBlock {
  /// Higher for a later block; 0 if none has run.
  std::uint64_t time;
  /// As in the file's symbol table.
  std::uint64_t address;
  char file[kMaxPath];
};

inline constexpr std::uint32_t kMaxGuestFiles = 256;

struct Emulation {
  // From the fuzzer.
  /// The address space that the guest may add to what it has at its start; 0 for any.
  std::uint64_t memory_limit;
  bool cover_libraries;
  /// The shim will serve forks, so the plugin must not.
  bool has_shim;
  /// If the plugin serves forks, it must do so before the guest's loader runs.
  bool fork_before_loading;
  bool record_last_blocks;

  // From the plugin.
  /// How many blocks QEMU has translated for the run that is under way.
  std::uint32_t translations;
  LastBlock last_blocks[kMaxGuestFiles];
};

}  // namespace beagle::wire
