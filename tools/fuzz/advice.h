#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "engine/observer.h"

// What a user would want to know about the target, and could not tell from the screen.
namespace beagle {

[[nodiscard]] bool has_sanitizer(const std::filesystem::path& program);

/// Names the libraries that `program` is linked to and that give no coverage, other than the system's own.
[[nodiscard]] std::optional<std::string> advice_on_libraries(const std::filesystem::path& program);

/// Names the functions with the most unstable edges.
[[nodiscard]] std::optional<std::string> advice_on_stability(const std::filesystem::path& program,
                                                             const Interlude& campaign);

}  // namespace beagle
