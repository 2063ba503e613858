#pragma once

#include <cstdint>

namespace beagle::checks {

/// A faulty place, hashed, above a bit that marks a bad access. It is the same in every process.
using Site = std::uint64_t;

/// Tells apart the reports that one place can cause.
enum class Kind : std::uint8_t { kAccess, kUndefined, kUninitialised, kArgument, kHeap, kAllocation, kRace };

[[nodiscard]] bool is_in_sanitizer(const void* address);

/// The site of the instruction at `address`. If that lies in a sanitizer, it is the site of the program's
/// call that the current thread is in.
[[nodiscard]] Site site_at(Kind kind, const void* address);

/// The site of the program's call into a sanitizer.
[[nodiscard]] Site site_of_caller(Kind kind);

/// Counts a fault. Gives whether to print its report: never under the fuzzer, and otherwise once for each
/// site.
bool count_fault(Site site);

/// Whether this process has printed a report.
[[nodiscard]] bool has_reported();

}  // namespace beagle::checks
