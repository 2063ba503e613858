#pragma once

#include <string>

#include "tools/cli/options.h"

// Three views of a command's table.
namespace beagle {

[[nodiscard]] std::string help_text(const CommandTable& table);
[[nodiscard]] std::string man_page(const CommandTable& table);
[[nodiscard]] std::string bash_completion(const CommandTable& table);

}  // namespace beagle
