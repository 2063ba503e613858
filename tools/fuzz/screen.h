#pragma once

#include <string>
#include <string_view>

#include "engine/status.h"
#include "tools/cli/terminal.h"

// A running campaign in words. docs/fuzzing.md explains each figure.
namespace beagle {

/// One frame, which fits `terminal` whatever its size. `message` goes at the foot.
[[nodiscard]] std::string status_screen(const Status& status, std::string_view message,
                                        const Terminal& terminal);

/// For logs: what the campaign is set to do, and how far it has come.
[[nodiscard]] std::string opening_line(const Status& status);
[[nodiscard]] std::string status_line(const Status& status);

}  // namespace beagle
