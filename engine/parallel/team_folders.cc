#include "engine/parallel/team_folders.h"

#include <algorithm>
#include <charconv>
#include <deque>
#include <utility>

#include "base/text.h"
#include "engine/bugs/bug_list.h"
#include "engine/bugs/suspects.h"
#include "engine/execution/process/launch.h"
#include "engine/parallel/sources.h"
#include "engine/storage/state_file.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

/// The workers of a parent that has just been killed may take a moment to follow it.
constexpr auto kWorkerLockPatience = 2s;

/// Makes the bugs in `home` name their files where they now are.
void follow_move(const fs::path& home, const std::string& instance) {
  BugList list = BugList::load_and_mend(home);
  if (list.bugs.empty()) return;
  for (Bug& bug : list.bugs) {
    std::set<std::string> names;
    for (const std::string& name : bug.found_in) {
      const fs::path moved = fs::path{instance} / name;
      std::error_code error;
      names.insert(fs::exists(home / moved, error) ? moved.native() : name);
    }
    bug.found_in = std::move(names);
    list.save(bug);
  }
  list.save();
}

}  // namespace

bool holds_team(const fs::path& output) {
  std::error_code error;
  return fs::is_directory(output / "worker1/.state", error);
}

TeamFolders::TeamFolders(const JobOptions& options)
    : options_{options},
      shared_{options.instance ? shared_folder_of(home()) : home()},
      prefix_{options.instance ? *options.instance + "-worker" : "worker"} {}

fs::path TeamFolders::of_worker(std::size_t index) const {
  return options_.instance && index == 0 ? home() : shared_ / (prefix_ + std::to_string(index + 1));
}

std::map<std::size_t, fs::path> TeamFolders::existing() const {
  std::map<std::size_t, fs::path> folders;
  for_each_name(shared_, [&](std::string_view name) {
    std::size_t number = 1;
    if (name.starts_with(prefix_))
      std::from_chars(name.data() + prefix_.size(), name.data() + name.size(), number);
    std::error_code error;
    if (const fs::path folder = of_worker(number - 1);
        number > 0 && folder.filename() == name && fs::is_directory(folder, error)) {
      folders[number - 1] = folder;
    }
  });
  return folders;
}

std::vector<fs::path> TeamFolders::instances() const {
  std::vector<fs::path> folders = options_.instance ? std::vector<fs::path>{} : campaign_folders(home());
  for (const auto& [index, folder] : existing()) {
    if (std::ranges::count(folders, folder) == 0) folders.push_back(folder);
  }
  return folders;
}

fs::path TeamFolders::pattern() const {
  if (existing().size() <= 1) return of_worker(0);
  return shared_ / (options_.instance ? *options_.instance + "{,-worker*}" : "worker*");
}

OutputFolder& TeamFolders::lock_and_clear(CampaignObserver& observer) {
  CampaignOptions first = options_of_worker(0).campaign;
  first.fresh = options_.campaign.fresh;
  check_campaign(first);
  first.output = home();
  OutputFolder& locked = lock_.emplace(home(), wait_for_folder(first, observer));
  if (!first.fresh) return locked;

  std::deque<OutputFolder> locks;
  std::vector<fs::path> workers;
  for (const auto& [index, folder] : existing()) {
    if (folder != home())
      workers.push_back(locks.emplace_back(folder, wait_for_folder(first, observer)).root());
  }
  if (const std::optional<fs::path> aside = locked.move_campaign_aside(workers))
    observer.notice("Moved the earlier campaign aside, to " + quote(aside->native()) + ".");
  return locked;
}

void TeamFolders::open(CampaignObserver& observer) {
  OutputFolder& folder = lock_and_clear(observer);
  folder.claim();
  if (!options_.instance) adopt_lone_campaign(folder, observer);
  if (holds_campaign(of_worker(0))) observer.resuming(home());
}

void TeamFolders::move_aside(CampaignObserver& observer) {
  lock_and_clear(observer);
  lock_.reset();
}

void TeamFolders::hand_over() {
  if (options_.instance) lock_.reset();
}

void TeamFolders::adopt_lone_campaign(OutputFolder& home, CampaignObserver& observer) const {
  const fs::path first = of_worker(0);
  // If both hold one, the workers import from it where it is.
  if (!holds_campaign(home.root()) || holds_campaign(first)) return;
  CampaignObserver silent;
  static_cast<void>(read_state(home.state_path(), silent));  // Refuses a newer format.
  home.move_campaign_into(first);
  follow_move(home.root(), first.filename());
  observer.notice("The campaign of one process has become that of " + quote(first.native()) + ".");
}

JobOptions TeamFolders::options_of_worker(std::size_t index) const {
  const std::size_t count = options_.workers.value_or(1);
  JobOptions options = options_;
  CampaignOptions& campaign = options.campaign;
  campaign.output = of_worker(index);
  campaign.fresh = false;
  campaign.advises = index == 0;
  campaign.worker = index;
  campaign.lock_patience = std::max<std::chrono::seconds>(campaign.lock_patience, kWorkerLockPatience);
  if (campaign.random_seed && index > 0)
    campaign.random_seed = seed_for(campaign.output.filename().native(), *campaign.random_seed);

  SyncOptions& sync = campaign.sync;
  sync.with_peers = true;
  for (const auto& [other, folder] : existing()) {
    if (other >= count) sync.retired.push_back(folder.filename());
  }
  if (index > 0) sync.foreign.clear();
  // Under -M the first is the main instance, and the rest are its secondaries.
  if (!sync.main || index > 0) sync.share = sync.share.part(index, count);
  if (index > 0 && std::exchange(sync.main, false)) options.schedulers.deterministic = Deterministic::kNone;
  return options;
}

std::uint64_t seed_for(std::string_view name, std::uint64_t seed) {
  return Rng{seed ^ hash_of_name(name)}.next();
}

bool has_fixed_input_file(const TargetOptions& target) {
  return target.input_file && !has_placeholder(target.command);
}

}  // namespace beagle
