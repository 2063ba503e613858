#include "engine/triage/suspects.h"

#include "base/text_file.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;

bool is_folder(const fs::path& path) {
  std::error_code error;
  return fs::is_directory(path, error);
}

bool is_campaign(const fs::path& path) { return is_folder(path / "queue") || is_folder(path / "crashes"); }

}  // namespace

std::vector<fs::path> campaign_folders(const fs::path& path) {
  std::vector<fs::path> folders = is_folder(path) ? list_folder(path) : std::vector<fs::path>{};
  std::erase_if(folders, [](const fs::path& folder) { return !is_campaign(folder); });
  if (!is_campaign(path)) return folders;
  // Instances may have joined a lone campaign. A mere copy that is kept in its folder has not.
  std::erase_if(folders, [](const fs::path& folder) { return !is_folder(folder / ".synced"); });
  folders.insert(folders.begin(), path);
  return folders;
}

std::vector<fs::path> inputs_at(const fs::path& path) {
  std::error_code error;
  if (fs::is_regular_file(path, error)) return {path};
  std::vector<fs::path> files;
  if (!is_folder(path)) return files;
  for (const fs::path& entry : list_folder(path)) {
    const std::string name = entry.filename();
    // A link to a folder may lead in a circle.
    if (name.starts_with('.') || name == "README.txt" || (fs::is_symlink(entry, error) && is_folder(entry)))
      continue;
    std::ranges::move(inputs_at(entry), std::back_inserter(files));
  }
  return files;
}

std::vector<Suspect> saved_findings(const fs::path& campaign) {
  std::vector<Suspect> suspects;
  for (const fs::path& folder : list_folder(campaign)) {
    // AFL keeps an earlier start's findings in crashes.DATE and hangs.DATE.
    const std::string name = folder.stem();
    if (name != "crashes" && name != "hangs" && name != "unconfirmed") continue;
    for (const fs::path& path : inputs_at(folder)) {
      using enum Suspect::Record;
      const bool swollen = path.filename().native().find("memory") != std::string::npos;
      suspects.push_back({path, name != "hangs" ? kNone : swollen ? kSwollen : kHung});
    }
  }
  return suspects;
}

}  // namespace beagle
