#pragma once

// What the fuzzer, the runtime and the library that emulates sockets agree on. docs/network.md tells the
// story.

#include <cstddef>
#include <cstdint>

namespace beagle::wire {

/// Switches the library on, and names the socket to fuzz: "tcp:80", "udp:53", "unix:PATH", what follows the
/// colon, or "first". The messages are on standard input.
inline constexpr const char* kNetworkVariable = "BEAGLE_NETWORK";
inline constexpr const char* kFirstPort = "first";
/// If set, the library tells the conversation on standard error, in lines that start with kTellingPrefix. The
/// first go on with kListensOn and a name each, and the next with kTalksTo and the chosen one.
inline constexpr const char* kTellingVariable = "BEAGLE_NETWORK_SHOW";
inline constexpr char kTellingPrefix[] = "[network] ", kListensOn[] = "listens on ", kTalksTo[] = "talks to ";

/// A system call that no kernel has. A rewinding looper gives the other threads a turn, and then 1; or 0 if
/// they all wait.
inline constexpr long kLetOthersRun = 0xbea61f;

/// Stands between two messages, and ends in "\n" or "\r\n".
inline constexpr char kSeparator[] = "~~next~~";

struct Message {
  std::size_t size;
  /// With the separator after it.
  std::size_t whole_size;
};

/// It may be empty, and is then not sent.
static inline Message first_message(const std::uint8_t* bytes, std::size_t size) {
  constexpr std::size_t kLength = sizeof kSeparator - 1;
  for (std::size_t at = 0; at + kLength < size; ++at) {
    std::size_t same = 0;
    while (same < kLength && bytes[at + same] == static_cast<std::uint8_t>(kSeparator[same])) ++same;
    if (same < kLength) continue;
    const std::size_t end = at + kLength + (bytes[at + kLength] == '\r' ? 1 : 0);
    if (end < size && bytes[end] == '\n') return {at, end + 1};
  }
  return {size, size};
}

}  // namespace beagle::wire
