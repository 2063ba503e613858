#pragma once

#include <string>

#include "base/bytes.h"

namespace beagle {

/// In hexadecimal. It names files as libFuzzer does, and protects nothing.
[[nodiscard]] std::string sha1(ByteView bytes);

}  // namespace beagle
