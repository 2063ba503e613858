#pragma once

// Output that nobody sees. Before a call of printf() or its kin whose result is unused, a program tests
// whether the stream is one of two that the runtime has named. If so it only reads the strings, so that a bad
// one still crashes.

#include <cstdint>

namespace beagle::wire {

/// A hidden array of two words in each program and library. Each is a stream's address with kUnseenMark
/// flipped, so that the zeroes which a library keeps match only an address of the kernel's that no slip would
/// give.
inline constexpr const char* kUnseenStreams = "__beagle_unseen_streams";
inline constexpr std::uintptr_t kUnseenMark = 0xffff'ffff'bea6'1e01;

}  // namespace beagle::wire

/// Reads up to the end of `text`, or `limit` bytes.
extern "C" void __beagle_read_text(const char* text, std::uint64_t limit, std::uint64_t may_be_null);
