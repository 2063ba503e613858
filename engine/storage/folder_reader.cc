#include "engine/storage/folder_reader.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "base/text.h"
#include "base/text_file.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;

bool is_folder(const fs::path& path) {
  std::error_code error;
  return fs::is_directory(path, error);
}

bool is_campaign(const fs::path& path) {
  return is_folder(path / Shelf::kQueue) || is_folder(path / Shelf::kCrashes);
}

}  // namespace

bool holds_campaign(const fs::path& folder) {
  std::error_code error;
  return is_folder(folder / Shelf::kQueue) && !fs::is_empty(folder / Shelf::kQueue, error);
}

fs::path lone_instance(const fs::path& folder) {
  const fs::path nested = folder / "default";
  return !is_folder(folder / Shelf::kQueue) && is_folder(nested / Shelf::kQueue) ? nested : folder;
}

std::vector<fs::path> queues_in(const fs::path& folder) {
  std::vector<fs::path> queues;
  const auto add = [&](const fs::path& path) {
    std::error_code error;
    if (is_folder(path / Shelf::kQueue) &&
        (fs::exists(path / kStatsFile, error) || is_folder(path / Shelf::kHangs)))
      queues.push_back(path / Shelf::kQueue);
  };
  add(folder);
  if (queues.empty() && is_folder(folder)) std::ranges::for_each(list_folder(folder), add);
  return queues;
}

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

fs::path leading_instance(const std::vector<fs::path>& instances) {
  const auto ours = std::ranges::find_if(instances, [](const fs::path& instance) {
    std::error_code error;
    return fs::exists(instance / "finds.csv", error);
  });
  return ours == instances.end() ? instances.front() : *ours;
}

fs::path team_home(const fs::path& instance) {
  constexpr std::string_view kSuffix = "-worker";
  const std::string name = instance.filename();
  const std::string stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  if (stem == name) return instance;
  if (stem == kSuffix.substr(1)) return instance.parent_path();
  return stem.ends_with(kSuffix) ? instance.parent_path() / stem.substr(0, stem.size() - kSuffix.size())
                                 : instance;
}

std::optional<Shelf> shelf_named(const fs::path& folder) {
  const auto* const name = std::ranges::find(kShelfNames, folder.stem().native());
  return name == std::end(kShelfNames) ? std::nullopt : std::optional{static_cast<Shelf>(name - kShelfNames)};
}

bool is_shelf(const fs::path& folder) {
  return shelf_named(folder) && is_folder(folder.parent_path() / Shelf::kQueue);
}

std::optional<std::string> recorded_variable(const fs::path& instance, const std::string& name) {
  std::ifstream lines{instance / kSetupFile};
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(name + "=")) return line.substr(name.size() + 1);
  }
  return std::nullopt;
}

bool holds_findings(const fs::path& path) {
  std::error_code error;
  const fs::path folder =
      is_folder(path) ? fs::canonical(path, error) : fs::canonical(path, error).parent_path();
  if (folder.parent_path().filename() == "bugs") return true;
  return is_shelf(folder) && shelf_named(folder) != Shelf::kQueue;
}

FuzzerStats::FuzzerStats(const fs::path& file) {
  std::error_code error;
  if (!fs::is_regular_file(file, error)) return;
  std::ifstream lines{file};
  for (std::string line; std::getline(lines, line);) {
    const std::size_t colon = line.find(": ");
    if (colon != std::string::npos)
      values_[line.substr(0, line.find_first_of(" :"))] = line.substr(colon + 2);
  }
}

std::string FuzzerStats::text(const std::string& key) const {
  return has(key) ? printable(values_.at(key)) : "";
}

std::uint64_t FuzzerStats::number(const std::string& key, const std::string& classic_key) const {
  return std::strtoull(text(has(key) ? key : classic_key).c_str(), nullptr, 10);
}

}  // namespace beagle
