#pragma once

#include <cstdint>

#include "base/bytes.h"

namespace beagle {

/// The two operands of one comparison that the target made.
struct Comparison {
  enum class Kind : std::uint8_t {
    /// Both operands have the same size, which is 1, 2, 4 or 8, and are little-endian. A switch gives one
    /// comparison for each case.
    kInteger,
    /// memcmp, strcmp, strstr and their kin: up to 32 bytes of each side, without a string's closing NUL.
    kBytes,
  };

  /// Names the place in the program; the same in every run.
  std::uint32_t site = 0;
  Kind kind = Kind::kInteger;
  /// `right` is written in the program. Otherwise either side may have come from the input.
  bool constant = false;
  /// It asks which is less, so the other operand's neighbours matter too.
  bool ordered = false;
  /// Inspector::force() works on it.
  bool can_be_forced = false;
  ByteView left;
  ByteView right;
};

/// The constants that a program compares with; or every word in it, in the order of its source.
enum class TokenUse : std::uint8_t { kCompared, kSpelled };

}  // namespace beagle
