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
        const fs::path file = fs::absolute(list.folder) / name;
        merged.found_in.insert(name_from(fs::absolute(all_.list.folder), file));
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

struct Findings {
  std::size_t crashes = 0;
  std::size_t hangs = 0;
};

/// False for the empty list that stands for a missing bugs.json.
bool has_target(const BugList& list) { return !list.target.command.empty(); }

/// Where -j lists a worker's bugs: in OUT for OUT/worker2, and in OUT/NAME for OUT/NAME-worker2. Any other
/// instance is its own home.
fs::path team_home(const fs::path& folder, const fs::path& instance) {
  constexpr std::string_view kSuffix = "-worker";
  const std::string name = instance.filename();
  const std::string stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  if (stem == name) return instance;
  if (stem == kSuffix.substr(1)) return folder;
  return stem.ends_with(kSuffix) ? folder / stem.substr(0, stem.size() - kSuffix.size()) : instance;
}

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
  const bool lone = instances.empty() || instances.back() == folder;
  if (lone && has_target(top)) return {top};

  CampaignBugs all{{folder}};
  Merger merger{all};
  merger.add(top);
  std::map<fs::path, BugList> lists{{folder, top}};
  for (const fs::path& instance : instances) merger.add(lists[instance] = load(instance));

  const std::set<std::string> examined = examined_files(all.list);
  std::map<fs::path, Findings> unlisted;
  for (const fs::path& instance : instances) {
    const fs::path keeper = has_target(lists[instance]) ? instance : team_home(folder, instance);
    for (const Suspect& suspect : saved_findings(instance)) {
      if (examined.contains(name_from(folder, suspect.path))) continue;
      ++(suspect.record == Suspect::Record::kHung ? unlisted[keeper].hangs : unlisted[keeper].crashes);
    }
  }
  for (const auto& [keeper, files] : unlisted) {
    // Whoever keeps a list has also looked at the files that showed nothing, and says how many are left.
    const BugList& list = lists[keeper];
    const Findings left = has_target(list) ? Findings{list.unexamined_crashes, list.unexamined_hangs} : files;
    all.list.unexamined_crashes += std::min(files.crashes, left.crashes);
    all.list.unexamined_hangs += std::min(files.hangs, left.hangs);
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
