#pragma once

#include <string>
#include <vector>

#include "engine/execution/executor.h"

namespace beagle {

/// The assignments that give a program emulated sockets, and with `tells` have its conversation told. None
/// without
/// --network. Throws a UserError if the library is missing.
[[nodiscard]] std::vector<std::string> network_variables(const TargetOptions& target, bool tells);

/// Takes the lines that tell a conversation out of a program's standard error, and gives them without their
/// prefix.
[[nodiscard]] std::vector<std::string> take_conversation(std::string& errors);

}  // namespace beagle
