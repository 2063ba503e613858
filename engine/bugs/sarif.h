#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "engine/bugs/bug_list.h"
#include "engine/bugs/known_bugs.h"
#include "engine/change/reach.h"

namespace beagle {

/// The open bugs as SARIF 2.1.0, and what was not checked. Known bugs are left out, since GitHub's code
/// scanning shows a suppressed result as an open alert. Sources under `root` get relative names, which is how
/// it finds them in a repository. A bug with no known place is put at its input. With a `change`, bugs are
/// told as new or not, and changed lines that were never reached are notes.
[[nodiscard]] std::string sarif_log(const BugList& list, const KnownBugs& known,
                                    const std::filesystem::path& root,
                                    const std::function<std::filesystem::path(const Bug&)>& input_of,
                                    const std::optional<ChangeReach>& change = {});

}  // namespace beagle
