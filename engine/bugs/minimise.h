#pragma once

#include <functional>

#include "base/bytes.h"

namespace beagle {

/// Removes options and blocks from `test`, and turns bytes into '0', for as long as `keeps` accepts the
/// result and anything changes. Gives the best so far once `keep_going` says no.
[[nodiscard]] Bytes minimise(ByteView test, const std::function<bool(ByteView)>& keeps,
                             const std::function<bool()>& keep_going);

}  // namespace beagle
