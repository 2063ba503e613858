#pragma once

#include <span>
#include <vector>

#include "base/bytes.h"
#include "base/rng.h"

// An input as a sequence of messages; see base/wire/network.h.
namespace beagle {

/// Without the empty ones.
[[nodiscard]] std::vector<ByteView> messages_in(ByteView input);
[[nodiscard]] Bytes input_with(std::span<const ByteView> messages);

/// One of them, more often a late one: the earlier ones set up the state that it meets. All of `input` if it
/// has none.
[[nodiscard]] ByteView pick_message(ByteView input, Rng& rng);

}  // namespace beagle
