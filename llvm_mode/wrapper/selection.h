#pragma once

#include <string>

namespace beagle::wrapper {

/// The allow and deny lists that the environment names, in the form of base/wire/selection.h. Empty if there
/// are none. Throws a UserError for a list that cannot be read or understood.
[[nodiscard]] std::string selection_from_environment();

/// Whether selection_from_environment() reads this variable.
[[nodiscard]] bool names_a_list(const std::string& variable_name);

}  // namespace beagle::wrapper
