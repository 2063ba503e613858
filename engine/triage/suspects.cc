#include "engine/triage/suspects.h"

#include <algorithm>
#include <map>

#include "base/text_file.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;
using Record = Suspect::Record;

bool is_folder(const fs::path& path) {
  std::error_code error;
  return fs::is_directory(path, error);
}

bool is_campaign(const fs::path& path) { return is_folder(path / "queue") || is_folder(path / "crashes"); }

/// Nothing for a folder that holds no inputs. AFL keeps an earlier start's in crashes.DATE and hangs.DATE.
std::optional<Record> record_in(const fs::path& folder) {
  static const std::map<std::string, Record> records{{"crashes", Record::kCrashed},
                                                     {"unconfirmed", Record::kCrashed},
                                                     {"hangs", Record::kHung},
                                                     {"timeouts", Record::kTimedOut},
                                                     {"queue", Record::kQueued}};
  const auto found = records.find(folder.stem());
  return found == records.end() ? std::nullopt : std::optional{found->second};
}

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

bool is_shelf(const fs::path& folder) {
  return record_in(folder) && is_folder(folder.parent_path() / "queue");
}

Suspect suspect_at(const fs::path& file) {
  const std::string name = file.filename();
  const fs::path folder = file.parent_path();
  // Anyone may call a folder "crashes", but AFL's names are a fuzzer's word.
  if (!name.starts_with("id:") && !is_shelf(folder)) return {file};
  const Record record =
      record_in(folder).value_or(name.find(",sig:") != std::string::npos ? Record::kCrashed : Record::kNone);
  const bool swollen = record == Record::kHung && name.find("label:out-of-memory") != std::string::npos;
  return {file, swollen ? Record::kSwollen : record};
}

std::vector<Suspect> saved_findings(const fs::path& campaign) {
  std::vector<Suspect> suspects;
  if (!is_folder(campaign)) return suspects;
  for (const fs::path& folder : list_folder(campaign)) {
    if (record_in(folder).value_or(Record::kQueued) == Record::kQueued) continue;
    for (const fs::path& path : inputs_at(folder)) suspects.push_back(suspect_at(path));
  }
  // A seed is known to crash; a crash that was passed over has not been confirmed.
  for (const fs::path& path : inputs_at(campaign / kUnexaminedFolder)) {
    const bool seed = path.filename().native().starts_with("seed");
    suspects.push_back({path, seed ? Record::kCrashed : Record::kNone});
  }
  return suspects;
}

}  // namespace beagle
