#pragma once

#include <filesystem>
#include <vector>

#include "engine/triage/triager.h"

namespace beagle {

/// The output folders of AFL, AFL++ or Beagle at `path`: itself if it is one, then the instances inside it.
[[nodiscard]] std::vector<std::filesystem::path> campaign_folders(const std::filesystem::path& path);

/// The inputs at `path`, a file or a folder with its subfolders, in the order of their names. Hidden files
/// and AFL's README.txt are left out.
[[nodiscard]] std::vector<std::filesystem::path> inputs_at(const std::filesystem::path& path);

/// What a campaign saved for crashing, hanging or running out of memory.
[[nodiscard]] std::vector<Suspect> saved_findings(const std::filesystem::path& campaign);

}  // namespace beagle
