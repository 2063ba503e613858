#include "engine/parallel/team.h"

#include <poll.h>

#include <algorithm>
#include <csignal>
#include <deque>
#include <set>

#include "base/text.h"
#include "engine/parallel/totals.h"
#include "engine/parallel/worker_process.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kTick = 100ms;
constexpr auto kFrameInterval = 200ms;
/// How long workers may take to stop before they are killed. Slurm waits 30 seconds for all of us.
constexpr auto kStopPatience = 20s;

/// Tells a worker that was unlucky from one that will never run. It is given up after ten deaths in quick
/// succession, or three errors or deaths before fuzzing began.
class Strikes {
 public:
  void add(Clock::duration lifetime, bool serious) {
    if (lifetime > 30s) count_ = 0;
    count_ += serious ? 4 : 1;
  }
  [[nodiscard]] bool out() const { return count_ >= 10; }
  [[nodiscard]] Clock::duration pause() const { return count_ * 100ms; }

 private:
  int count_ = 0;
};

/// Passes on once what every worker says, such as a warning about a seed.
class Spokesman : public WorkerListener {
 public:
  Spokesman(CampaignObserver& observer, BugKeeper& bugs) : observer_{observer}, bugs_{bugs} {}

  void notice(const std::string& message) override {
    if (is_new(message)) observer_.notice(message);
  }
  void warning(const std::string& message) override {
    if (is_new(message)) observer_.warning(message);
  }
  void finding(FindingKind kind, const fs::path& path) override { observer_.finding(kind, path); }
  void seed_crashed(const fs::path& path, ByteView bytes) override {
    if (is_new(path)) bugs_.seed_crashed(path, bytes);
  }
  void finding_saved(const fs::path& path) override { bugs_.finding_saved(path); }
  void crash_passed_over(ByteView input, const RunResult& crash) override {
    bugs_.crash_passed_over(input, crash);
  }
  /// The workers share the builds, so the first to hear speaks for all.
  void builds_changed(const CheckingBuilds& builds) override {
    if (is_new(format("builds %zu %d", builds.ready.size(), builds.pending))) bugs_.builds_changed(builds);
  }

 private:
  bool is_new(const std::string& text) { return said_.insert(text).second; }

  CampaignObserver& observer_;
  BugKeeper& bugs_;
  std::set<std::string> said_;
};

/// One worker, across its processes.
struct Member {
  JobOptions options;
  /// Its latest, or until it has any, what its folder held.
  Status status;
  /// The count of runs at which its part of -E is done.
  std::optional<std::uint64_t> last_run{};
  std::unique_ptr<WorkerProcess> process{};
  Clock::time_point started{};
  /// Set while it waits to be started.
  std::optional<Clock::time_point> due = Clock::time_point{};
  bool has_fuzzed = false;
  Strikes strikes{};

  [[nodiscard]] std::string name() const { return quote(options.campaign.output.native()); }
};

class Team {
 public:
  Team(const JobOptions& options, const TeamFolders& folders, CampaignObserver& observer, BugKeeper& bugs);

  CampaignResult run();

 private:
  void assign_cores();
  void start(Member& member);
  void listen(std::chrono::milliseconds patience);
  void bury(Member& member);
  void stop(StopReason reason);
  void signal_all(int signal);
  void show();
  [[nodiscard]] bool busy() const;
  [[nodiscard]] Status total() const;

  const JobOptions& options_;
  CampaignObserver& observer_;
  BugKeeper& bugs_;
  Spokesman spokesman_;
  const Clock::time_point start_ = Clock::now();
  std::vector<Core> cores_;
  std::deque<Member> members_;
  std::vector<Status> retired_;
  Clock::time_point next_frame_{};
  std::optional<Clock::time_point> stopping_since_;
  StopReason reason_ = StopReason::kRequested;
  std::optional<Diagnosis> failure_;
};

Team::Team(const JobOptions& options, const TeamFolders& folders, CampaignObserver& observer, BugKeeper& bugs)
    : options_{options}, observer_{observer}, bugs_{bugs}, spokesman_{observer, bugs} {
  const std::size_t count = options.workers.value_or(1);
  for (std::size_t i = 0; i < count; ++i) {
    Member& member =
        members_.emplace_back(Member{folders.options_of_worker(i), status_at_rest(folders.of_worker(i))});
    if (const std::optional<std::uint64_t> runs = options.campaign.max_runs) {
      const std::uint64_t part = *runs / count + (i < *runs % count ? 1 : 0);
      member.last_run = member.status.runs + std::min(part, UINT64_MAX - member.status.runs);
    }
  }
  for (const auto& [index, folder] : folders.existing()) {
    if (index >= count) retired_.push_back(status_at_rest(folder));
  }
  assign_cores();
}

void Team::assign_cores() {
  if (options_.core) {
    for (std::size_t i = 0; i < members_.size(); ++i) members_[i].options.core = *options_.core + i;
    return;
  }
  if (!options_.bind_to_core || allowed_cores().size() < 2) return;
  cores_ = claim_free_cores(members_.size());
  for (std::size_t i = 0; i < cores_.size(); ++i) members_[i].options.core = cores_[i].number;
  if (cores_.size() < members_.size()) {
    observer_.notice(
        format("No core is free for %zu of the workers, so they share the cores and may be slower.",
               members_.size() - cores_.size()));
  }
}

CampaignResult Team::run() {
  // A file with a fixed name cannot serve a worker and the triage at once.
  const bool triages = !has_fixed_input_file(options_.campaign.target);
  while (busy()) {
    for (Member& member : members_) {
      if (member.due && *member.due <= Clock::now()) start(member);
    }
    listen(kTick);
    if (!triages || stopping_since_) continue;
    bugs_.take_time([this] {
      listen(0ms);
      return !stopping_since_;
    });
  }
  if (failure_) throw UserError{*failure_};
  return {reason_, total()};
}

void Team::start(Member& member) {
  CampaignOptions& campaign = member.options.campaign;
  member.due.reset();
  member.started = Clock::now();
  if (const std::optional<std::chrono::seconds> limit = options_.campaign.max_time) {
    const auto left = std::chrono::ceil<std::chrono::seconds>(start_ + *limit - member.started);
    campaign.max_time = std::max(left, 0s);
  }
  if (member.last_run) {
    const std::uint64_t done = status_at_rest(campaign.output).runs;
    campaign.max_runs = *member.last_run - std::min(done, *member.last_run);
  }
  member.process = std::make_unique<WorkerProcess>(member.options);
}

void Team::listen(std::chrono::milliseconds patience) {
  std::vector<pollfd> links;
  links.reserve(members_.size());
  for (const Member& member : members_)
    links.push_back({member.process ? member.process->link().fd() : -1, POLLIN, 0});
  if (::poll(links.data(), links.size(), static_cast<int>(patience.count())) < 0 && errno != EINTR)
    throw system_failure("wait for the workers");
  // First, since Ctrl-C and Slurm signal the workers too, and that is no death.
  if (observer_.stop_requested()) stop(StopReason::kRequested);
  if (observer_.take_skip_request()) signal_all(SIGUSR1);
  if (stopping_since_ && Clock::now() > *stopping_since_ + kStopPatience) signal_all(SIGKILL);

  for (std::size_t i = 0; i < links.size(); ++i) {
    if (links[i].revents == 0) continue;
    Member& member = members_[i];
    WorkerLink& link = member.process->link();
    const bool open = link.receive(spokesman_);
    if (const std::optional<Status>& status = link.news().status) {
      member.status = *status;
      member.has_fuzzed = true;
    }
    if (!open) bury(member);
  }
  show();
}

void Team::bury(Member& member) {
  const int signal = member.process->reap();
  const WorkerNews news = member.process->link().news();
  member.process.reset();
  member.status.recent_runs_per_second = 0;
  if (stopping_since_) {
    if (!failure_) failure_ = news.failure;
    return;
  }
  if (news.stop_reason == StopReason::kFirstCrash) return stop(StopReason::kFirstCrash);
  if (news.stop_reason && news.stop_reason != StopReason::kRequested) {
    reason_ = *news.stop_reason;
    return;
  }

  member.strikes.add(Clock::now() - member.started, news.failure || !news.status);
  const std::string how = news.stop_reason ? "was told to stop"
                          : signal != 0    ? format("was ended by signal %d", signal)
                                           : "exited";
  if (member.strikes.out() || (news.failure && !member.has_fuzzed)) {
    stop(StopReason::kRequested);
    failure_ = news.failure.value_or(Diagnosis{
        .problem = "The worker in " + member.name() + " keeps dying; the last time it " + how + ".",
        .cause = "A custom mutator or plug-in may be crashing, or the machine may be short of memory.",
        .remedy = "Correct that, or lower -j. The same command resumes."});
    return;
  }
  member.due = Clock::now() + member.strikes.pause();
  observer_.warning("Restarting the worker in " + member.name() + ", which " +
                    (news.failure ? "failed: " + news.failure->problem : how + "."));
}

void Team::stop(StopReason reason) {
  if (stopping_since_) return;
  stopping_since_ = Clock::now();
  reason_ = reason;
  for (Member& member : members_) member.due.reset();
  signal_all(SIGTERM);
  signal_all(SIGCONT);
}

void Team::signal_all(int signal) {
  for (const Member& member : members_) {
    if (member.process) member.process->signal(signal);
  }
}

void Team::show() {
  if (stopping_since_) return;
  if (std::ranges::all_of(members_, &Member::has_fuzzed)) {
    if (Clock::now() < next_frame_) return;
    next_frame_ = Clock::now() + kFrameInterval;
    return observer_.progress(total());
  }
  // The slowest worker's.
  std::optional<std::size_t> loaded;
  std::size_t to_load = 0;
  for (const Member& member : members_) {
    if (!member.process || member.has_fuzzed) continue;
    const WorkerNews& news = member.process->link().news();
    if (loaded && news.loaded >= *loaded) continue;
    loaded = news.loaded;
    to_load = news.to_load;
  }
  if (loaded && to_load > 0) observer_.loading(*loaded, to_load);
}

bool Team::busy() const {
  return std::ranges::any_of(members_, [](const Member& member) { return member.process || member.due; });
}

Status Team::total() const {
  std::vector<const Status*> parts;
  parts.reserve(members_.size());
  for (const Member& member : members_) parts.push_back(&member.status);
  return total_of(parts, retired_);
}

}  // namespace

CampaignResult run_team(const JobOptions& options, TeamFolders& folders, CampaignObserver& observer,
                        CampaignTriage& triage) {
  folders.open(observer);
  triage.open(folders.home(), [&folders] { return folders.instances(); });
  folders.hand_over();
  return Team{options, folders, observer, triage}.run();
}

}  // namespace beagle
