#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

namespace beagle {

/// Completes "is waiting", if a thread of `process` or of a descendant sleeps until something comes from a
/// socket, a pipe or a terminal. Nothing if one of their threads is at work.
[[nodiscard]] std::optional<std::string> find_waiting(pid_t process);

inline constexpr const char* kRemedyForWaiting =
    "Beagle gives input only through a file (@@) or standard input, so a longer -t will not help: use a mode "
    "of the program that reads one and exits, or call its parser from a harness.";

}  // namespace beagle
