#include "tools/triage/campaign_bugs.h"

#include <algorithm>
#include <fstream>

#include "base/files.h"
#include "base/text.h"
#include "engine/triage/suspects.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;

/// Among the bugs, so that --fresh moves it aside with them.
constexpr std::string_view kReplayedFile = "bugs/.replayed";

/// As in Bug::found_in.
std::string name_from(const fs::path& folder, const fs::path& file) {
  return printable(file.lexically_normal().lexically_relative(folder.lexically_normal()).native());
}

/// Joins lists, of which the first to name a bug describes it.
class Merger {
 public:
  explicit Merger(CampaignBugs& all) : all_{all} {}

  void add(const BugList& list) {
    if (all_.list.target.command.empty()) {
      all_.list.target = list.target;
      all_.list.directory = list.directory;
    }
    std::error_code error;
    const fs::file_time_type written = fs::last_write_time(list.folder / "bugs.json", error);
    for (const Bug& bug : list.bugs) {
      Bug& merged = place_for(bug, list.folder);
      // A fix is known only to the lists that were checked after it.
      if (const auto [verdict, first] = verdicts_.try_emplace(merged.id, written);
          first || written > verdict->second) {
        verdict->second = written;
        merged.gone = bug.gone;
      }
      for (const std::string& name : bug.found_in) {
        merged.found_in.insert(name.starts_with('/') ? name
                                                     : name_from(all_.list.folder, list.folder / name));
      }
    }
  }

 private:
  Bug& place_for(const Bug& bug, const fs::path& home) {
    std::vector<Bug>& bugs = all_.list.bugs;
    // A bug keeps its id when a rebuild moves its line.
    const auto known = std::ranges::find_if(
        bugs, [&](const Bug& other) { return other.id == bug.id || same_bug(other.fault, bug.fault); });
    if (known != bugs.end()) return *known;
    if (home != all_.list.folder) all_.homes[bug.id] = home;
    bugs.push_back(bug);
    bugs.back().found_in.clear();
    return bugs.back();
  }

  CampaignBugs& all_;
  /// When each bug's `gone` was written. All these times are the file server's.
  std::map<std::string, fs::file_time_type> verdicts_;
};

std::set<std::string> examined_files(const BugList& list) {
  std::set<std::string> names;
  for (const Bug& bug : list.bugs) names.insert(bug.found_in.begin(), bug.found_in.end());
  std::ifstream lines{list.folder / kReplayedFile};
  for (std::string line; std::getline(lines, line);) names.insert(line);
  return names;
}

}  // namespace

CampaignBugs CampaignBugs::gather(const fs::path& folder, std::span<const fs::path> instances, Loader load) {
  const BugList top = load(folder);
  const bool lone = instances.empty() || instances.front() == folder;
  if (lone && !top.target.command.empty()) return {top};

  CampaignBugs all{{folder}};
  Merger merger{all};
  merger.add(top);
  std::vector<BugList> lists;
  for (const fs::path& instance : instances) merger.add(lists.emplace_back(load(instance)));

  const std::set<std::string> examined = examined_files(all.list);
  for (const BugList& list : lists) {
    std::size_t crashes = 0;
    std::size_t hangs = 0;
    for (const Suspect& suspect : saved_findings(list.folder)) {
      if (!examined.contains(name_from(folder, suspect.path)))
        ++(suspect.record == Suspect::Record::kHung ? hangs : crashes);
    }
    // An instance with a list of its own has also looked at the files that showed nothing.
    const bool listed = !list.target.command.empty();
    all.list.unexamined_crashes += listed ? std::min(crashes, list.unexamined_crashes) : crashes;
    all.list.unexamined_hangs += listed ? std::min(hangs, list.unexamined_hangs) : hangs;
  }
  return all;
}

fs::path CampaignBugs::input_of(const Bug& bug) const {
  const auto home = homes.find(bug.id);
  return BugList{home == homes.end() ? list.folder : home->second}.folder_of(bug) / "input";
}

void note_replayed(const fs::path& folder, std::span<const Suspect> suspects) {
  std::string names;
  for (const Suspect& suspect : suspects) names += name_from(folder, suspect.path) + "\n";
  fs::create_directories((folder / kReplayedFile).parent_path());
  write_file_atomically(folder / kReplayedFile, as_bytes(names));
}

fs::path leading_instance(std::span<const fs::path> instances) {
  const auto ours = std::ranges::find_if(instances, [](const fs::path& instance) {
    std::error_code error;
    return fs::exists(instance / "finds.csv", error);
  });
  return ours == instances.end() ? instances.front() : *ours;
}

}  // namespace beagle
