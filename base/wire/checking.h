#pragma once

// What afl-fuzz and `afl-cc --checking-builds` agree on.
//
//   afl-cc --checking-builds PROGRAM [--sanitizers LIST] [--into FOLDER] [--progress] [--jobs N]
//
// With --progress it prints one line for each event to its standard output, and flushes it:
//
//   building NAME DONE TOTAL   so many of the build's steps are done
//   ready NAME PATH            PATH is absolute, and is the rest of the line
//   note NAME SENTENCE         something that the build does not check; comes before its `ready`
//   off NAME SENTENCE          the build cannot or should not be made: the cause and the remedy
//
// NAME is the build's sanitizers joined by '+': "address+undefined", "address", "undefined", "leak",
// "undefined+leak", "memory" or "thread". "address" includes LeakSanitizer. Each build ends with one `ready`
// or one `off`. The exit status is 0 if some build is ready.

#include <cstdint>

/// Appears, with its NUL, in a checking build's file. Such a build goes on after a fault, and its only
/// coverage is one counter for each faulty place. Under the fuzzer it prints nothing; alone it prints every
/// report and ends with a status other than 0.
#define BEAGLE_CHECKING_SIGNATURE "##SIG_BEAGLE_CHECKING_BUILD##"

namespace beagle::wire {

inline constexpr const char* kCheckingBuildsOption = "--checking-builds";

inline constexpr const char* kBuildingEvent = "building";
inline constexpr const char* kReadyEvent = "ready";
inline constexpr const char* kNoteEvent = "note";
inline constexpr const char* kOffEvent = "off";
/// The NAME of an `off` that holds for every build.
inline constexpr const char* kAllBuilds = "all";

/// Builds made ahead of time are PROGRAM.checks/NAME/<the program's file name>.
inline constexpr const char* kCheckingFolderSuffix = ".checks";

/// A sanitizer takes a tenth of a second to poison a block above this many megabytes, so it refuses one.
#define BEAGLE_LARGEST_ALLOCATION_MB "2048"

/// The counters of a checking build. A faulty place sets the one that its hash picks, to a value that is its
/// own bucket.
inline constexpr std::uint32_t kFaultCounters = 1U << 14;
inline constexpr std::uint8_t kOtherFault = 1, kBadAccess = 2;

}  // namespace beagle::wire
