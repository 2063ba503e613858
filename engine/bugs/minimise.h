#pragma once

#include <functional>

#include "base/bytes.h"

namespace beagle {

/// Removes blocks from `input` and turns bytes into '0', for as long as `keeps` accepts the result and
/// anything changes. Gives the best so far once `keep_going` says no.
[[nodiscard]] Bytes minimise(ByteView input, const std::function<bool(ByteView)>& keeps,
                             const std::function<bool()>& keep_going);

}  // namespace beagle
