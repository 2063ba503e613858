#pragma once

// How the wrapper hands the user's allow and deny lists to the pass.

namespace beagle::wire {

/// Names a file. Each line is kAllow or kDeny, kFile or kFunction, and a pattern for fnmatch().
inline constexpr const char* kSelectionVariable = "__BEAGLE_SELECTION";

inline constexpr char kAllow = '+';
inline constexpr char kDeny = '-';
inline constexpr char kFile = 's';
inline constexpr char kFunction = 'f';

}  // namespace beagle::wire
