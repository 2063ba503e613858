#include "engine/bugs/campaign_bugs.h"

#include <algorithm>
#include <fstream>

namespace beagle {
namespace {

namespace fs = std::filesystem;

/// Joins lists. The first is the campaign's own, and the others its instances'.
class Merger {
 public:
  explicit Merger(CampaignBugs& all) : all_{all} {}

  void add(const BugList& list) {
    BugList& whole = all_.list;
    if (!whole.usual.known()) whole.usual = list.usual;
    whole.usual.checking.named.add(list.usual.checking.named);
    whole.leak_checks += list.leak_checks;
    whole.notes.insert(whole.notes.end(), list.notes.begin(), list.notes.end());
    std::error_code error;
    const Verdict verdict{fs::last_write_time(list.folder / "bugs.json", error), list.folder == whole.folder};
    for (const Bug& bug : list.bugs) {
      Bug& merged = merge(bug, list.folder, verdict);
      for (const std::string& name : bug.found_in) merged.found_in.insert(whole.name_of(list.folder / name));
      for (const std::string& name : bug.found_in) note_file(list, name, "", verdict);
    }
    for (const std::string& name : list.harmless.value_or(std::set<std::string>{}))
      note_file(list, name, "", verdict);
    // The first release named here the harmless files of several instances.
    std::ifstream lines{list.folder / "bugs/.replayed"};
    for (std::string line; std::getline(lines, line);) note_file(list, line, "", verdict);
    for (const auto& [reason, names] : list.not_checked) {
      for (const std::string& name : names) note_file(list, name, reason, verdict);
    }
  }

  /// For each file that was looked at, why it was not checked, if it was not; and when that was said.
  std::map<std::string, std::pair<std::string, fs::file_time_type>> files;

 private:
  struct Verdict {
    /// The file server's time.
    fs::file_time_type written;
    bool for_all_instances;
  };

  void note_file(const BugList& list, const std::string& name, const std::string& reason,
                 const Verdict& verdict) {
    const auto [file, first] =
        files.try_emplace(all_.list.name_of(list.folder / name), reason, verdict.written);
    if (verdict.written >= file->second.second) file->second = {reason, verdict.written};
  }

  Bug& merge(const Bug& bug, const fs::path& home, const Verdict& verdict) {
    std::vector<Bug>& bugs = all_.list.bugs;
    // A bug keeps its id when a rebuild moves its line.
    std::optional<std::size_t> place = index_.find(bug.id);
    if (!place) place = index_.find(bugs, bug.fault);
    if (!place) {
      place = bugs.size();
      bugs.push_back({});
      verdicts_.emplace_back();
    } else if (!overrules(bug, verdict, bugs[*place], verdicts_[*place])) {
      return bugs[*place];
    }
    Bug& merged = bugs[*place];
    std::set<std::string> found_in = std::move(merged.found_in);
    all_.homes.erase(merged.id);
    merged = bug;
    merged.found_in = std::move(found_in);
    verdicts_[*place] = verdict;
    if (home != all_.list.folder) all_.homes[bug.id] = home;
    index_.add(merged, *place);
    return merged;
  }

  /// A fix is known only to the lists that were checked after it, and says nothing of another build.
  static bool overrules(const Bug& bug, const Verdict& verdict, const Bug& other, const Verdict& others) {
    if (bug.gone == other.gone) return false;
    const bool same_build = bug.invocation.target.command == other.invocation.target.command &&
                            bug.invocation.directory == other.invocation.directory;
    if (same_build || (others.for_all_instances && other.gone)) return verdict.written > others.written;
    return !bug.gone;
  }

  CampaignBugs& all_;
  BugIndex index_;
  /// In step with the bugs.
  std::vector<Verdict> verdicts_;
};

}  // namespace

CampaignBugs CampaignBugs::gather(const fs::path& folder, std::span<const fs::path> instances, Loader load) {
  const auto key = [](const fs::path& path) { return (path / "").lexically_normal(); };
  std::map<fs::path, BugList> lists{{key(folder), load(folder)}};
  if (instances.empty()) return {lists.begin()->second};

  CampaignBugs all{{.folder = folder,
                    .successors = lists.begin()->second.successors,
                    .harmless = std::set<std::string>{}}};
  Merger merger{all};
  merger.add(lists.begin()->second);
  std::vector<fs::path> folders{folder};
  for (const fs::path& instance : instances) {
    if (lists.contains(key(instance))) continue;
    merger.add(lists[key(instance)] = load(instance));
    folders.push_back(instance);
  }
  for (const auto& [name, verdict] : merger.files) {
    if (!verdict.first.empty()) all.list.not_checked[verdict.first].insert(name);
  }

  // What is on the disk counts, since a campaign may have been killed, or resumed without triage.
  std::map<fs::path, Unexamined> unlisted;
  for (const fs::path& instance : folders) {
    const fs::path keeper = key(lists[key(instance)].usual.known() ? instance : team_home(instance));
    for (const Suspect& suspect : saved_findings(instance)) {
      if (!merger.files.contains(all.list.name_of(suspect.path))) unlisted[keeper].count(suspect.record);
    }
    all.list.unexamined.entries += lists[key(instance)].unexamined.entries;
  }
  for (const auto& [keeper, files] : unlisted) {
    // A list of the first release does not name the files that showed nothing, but says how many are left.
    const BugList& list = lists[keeper];
    const Unexamined left =
        list.usual.known() && !list.harmless && list.notes.empty() ? list.unexamined : files;
    all.list.unexamined.crashes += std::min(files.crashes, left.crashes);
    all.list.unexamined.hangs += std::min(files.hangs, left.hangs);
    all.list.unexamined.timeouts += files.timeouts;
  }
  return all;
}

fs::path CampaignBugs::input_of(const Bug& bug) const {
  const auto home = homes.find(bug.id);
  return BugList{home == homes.end() ? list.folder : home->second}.folder_of(bug) / "input";
}

}  // namespace beagle
