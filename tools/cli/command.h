#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/signals.h"

// What every command's main function shares.
namespace beagle {

/// Runs `body` on the arguments after the command's name and gives its exit status. An exception becomes a
/// message on standard error and status 1.
int run_command(std::string_view name, int argc, char** argv, int (*body)(std::span<const std::string>));

}  // namespace beagle
