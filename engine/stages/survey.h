#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/stages/visit.h"

namespace beagle {

/// Finds tokens: runs of bytes in which a flip anywhere leads to one and the same other path, as in a
/// keyword that is compared whole.
class TokenSpotter {
 public:
  TokenSpotter(Visit& visit, ByteView input) : visit_{visit}, input_{input} {}

  /// For each byte in turn. Nothing stands for the input's own path.
  void note(std::uint32_t position, std::optional<std::uint32_t> path);

 private:
  void learn_until(std::uint32_t end);

  Visit& visit_;
  ByteView input_;
  std::optional<std::uint32_t> path_;
  std::uint32_t start_ = 0;
};

/// For each byte of the visited entry, whether the deterministic stages should spend runs on it. Inverts
/// blocks, then the single bytes of those that changed the path, up to `budget` of them. Learns tokens too.
[[nodiscard]] std::vector<std::uint8_t> survey(Visit& visit, std::uint32_t own_path, std::uint64_t budget);

}  // namespace beagle
