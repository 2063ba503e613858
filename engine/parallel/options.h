#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/hash.h"
#include "base/rng.h"

namespace beagle {

/// FNV-1a, scrambled. The same on every host, which std::hash does not promise.
[[nodiscard]] inline std::uint64_t hash_of_name(std::string_view name) {
  return Rng{fnv1a(as_bytes(name))}.next();
}

/// One of `count` parts of the work on inputs that every instance holds and none of them found.
struct WorkShare {
  std::uint64_t index = 0;
  std::uint64_t count = 1;

  [[nodiscard]] bool holds(std::string_view name) const { return hash_of_name(name) % count == index; }
  /// Splits this share further.
  [[nodiscard]] WorkShare part(std::uint64_t which, std::uint64_t parts) const {
    return {index + count * which, count * parts};
  }
};

/// Whom a campaign exchanges finds with.
struct SyncOptions {
  /// The folders beside the campaign's own hold its peers.
  bool with_peers = false;
  /// -M: AFL++'s secondary instances read from it, and it runs the deterministic stages on imports too.
  bool main = false;
  WorkShare share;
  /// Peers that will not run again, and so will not finish the work on their finds.
  std::vector<std::string> retired;
  /// -F.
  std::vector<std::filesystem::path> foreign;
  /// What those hold at the start is among the seeds, and need not be waited for.
  bool foreign_are_seeds = false;

  [[nodiscard]] bool enabled() const { return with_peers || !foreign.empty(); }
};

}  // namespace beagle
