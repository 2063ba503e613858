#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

namespace beagle {

/// Completes "is waiting", if a thread of `process` or of a descendant sleeps until something comes from a
/// socket, a pipe or a terminal. Nothing if one of their threads is at work.
[[nodiscard]] std::optional<std::string> find_waiting(pid_t process);

inline constexpr const char* kRemedyForWaiting =
    "A longer -t will not help. Give a server --network; or use a mode "
    "of the program that reads a file (@@) or standard input and exits, or call its parser from a harness.";

}  // namespace beagle
