#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/error.h"

// What every command's main function shares.
namespace beagle {

/// Runs `body` on the arguments after the command's name and gives its exit status. An exception becomes a
/// message on standard error and status 1.
int run_command(std::string_view name, int argc, char** argv, int (*body)(std::span<const std::string>));

/// Inside a catch block: what to tell the user.
[[nodiscard]] Diagnosis diagnose_current_exception();

/// From now on SIGINT, SIGTERM and SIGHUP only set stop_requested(), and a closed pipe only fails the write.
void catch_stop_signals();
[[nodiscard]] bool stop_requested();

}  // namespace beagle
