#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>

#include "engine/bugs/bug_list.h"

namespace beagle {

/// For bugs whose input and report are not in their list's own folder: the folder that has them, by id.
using BugHomes = std::map<std::string, std::filesystem::path>;

/// The bugs of a whole campaign: those of OUT/bugs.json and of each instance's own list, each once.
struct CampaignBugs {
  using Loader = BugList (*)(const std::filesystem::path&);

  /// `instances` are campaign_folders(folder). Writes nothing.
  [[nodiscard]] static CampaignBugs gather(const std::filesystem::path& folder,
                                           std::span<const std::filesystem::path> instances,
                                           Loader load = BugList::load_and_mend);

  [[nodiscard]] std::filesystem::path input_of(const Bug& bug) const;

  /// Files are named from the campaign's folder. Findings that no list has looked at count as unexamined.
  BugList list;
  BugHomes homes{};
};

}  // namespace beagle
