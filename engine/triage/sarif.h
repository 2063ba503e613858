#pragma once

#include <filesystem>
#include <string>

#include "engine/triage/bug_list.h"
#include "engine/triage/known_bugs.h"

namespace beagle {

/// The open bugs as SARIF 2.1.0, the known ones marked as suppressed. Sources under `root` get relative
/// names, which is how code scanning finds them in a repository.
[[nodiscard]] std::string sarif_log(const BugList& list, const KnownBugs& known,
                                    const std::filesystem::path& root);

}  // namespace beagle
