#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "engine/execution/process/server_link.h"

namespace beagle {

/// What a program built by AFL or AFL++ says of itself.
struct AflTraits {
  std::optional<std::uint32_t> map_size;
  bool shared_input = false;
  std::vector<Bytes> tokens;
};

/// Finishes whichever of the three handshakes `hello` opens: classic AFL's, AFL++'s up to 4.10, or its later
/// one. Throws a UserError, with `quoted_name` in it, if the program reports an error or breaks off.
[[nodiscard]] AflTraits shake_hands(ServerLink& server, std::uint32_t hello, const std::string& quoted_name);

}  // namespace beagle
