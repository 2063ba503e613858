#include "engine/bugs/campaign_triage.h"

#include <algorithm>
#include <cinttypes>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/text.h"
#include "engine/storage/file_names.h"
#include "engine/storage/test_files.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

/// A bug that needs more gets it after the campaign.
constexpr auto kTimePerBug = 1s;
constexpr auto kQueueScanInterval = 10s;
constexpr auto kPatienceForBuilds = 10s;
/// After the campaign: for crashes, since each may be a new bug; for unsaved crashes; for slow inputs, first
/// to see where they are stuck and then to wait for one in each place; for the other slow ones; and for
/// minimising.
constexpr auto kClosingTimeForCrashes = 60s;
constexpr auto kClosingTimeForUnsaved = 10s;
constexpr auto kClosingTimeForSlow = 20s;
constexpr auto kClosingTimeForRepeats = 3s;
constexpr auto kClosingTimeForBugs = 10s;
/// For leaks that the user has not asked for by name.
constexpr auto kClosingTimeForLeaks = 3s;
/// For all of that together, once the user has asked for a stop.
constexpr auto kGrace = 400ms;
/// And for a campaign that has to be punctual. It catches up in the last part of its time instead.
constexpr auto kPunctualClosingTime = 3s;
constexpr int kTimePerCatchingUp = 10;
constexpr std::size_t kMostKeptCrashes = 1000;

/// A twentieth of the workers' time, and at most half a core.
int parts_for(const JobOptions& options) {
  return std::max(20 / static_cast<int>(options.workers.value_or(1)), 2);
}

}  // namespace

CampaignTriage::CampaignTriage(const JobOptions& options, CampaignObserver& observer)
    : options_{options},
      observer_{observer},
      grouping_{parts_for(options), 1s},
      waiting_{parts_for(options), 0s},
      leak_checking_{2 * parts_for(options), 200ms},
      saving_{100, 100ms} {
  if (const auto time = options.campaign.max_time; time && options.campaign.is_punctual)
    catching_up_ =
        Clock::now() + *time - std::min<Clock::duration>(Clock::duration{*time} / kTimePerCatchingUp, 60s);
}

void CampaignTriage::open(const fs::path& home, Instances instances) {
  home_ = home;
  instances_ = std::move(instances);
  const CampaignOptions& campaign = options_.campaign;
  Invocation invocation = Invocation::here(campaign.target);
  invocation.hang_limit = std::max(campaign.hang_timeout, campaign.timeout.value_or(0ms));
  invocation.build = Program{invocation.program()}.likeness();
  invocation.checking = campaign.checking;
  const Sanitizers& built_in = invocation.build.sanitizers;
  const bool named = campaign.checking.named.has(Sanitizer::kLeak);
  invocation.detect_leaks = detect_leaks_ =
      named ? built_in.can_detect_leaks() : options_.detect_leaks || built_in.has(Sanitizer::kLeak);
  if (detect_leaks_ && !built_in.can_detect_leaks())
    observer_.warning("--detect-leaks will find nothing: build the target with AFL_USE_ASAN=1.");
  if (campaign.checking.wanted().has(Sanitizer::kAddress) && !built_in.has(Sanitizer::kAddress))
    patience_ends_ = Clock::now() + kPatienceForBuilds;
  for (const std::string& line : sanitizer_notices(campaign.target, invocation.program()))
    observer_.notice(line);
  remember_sandbox(home_, campaign.target);
  Origins::record(home_, instances_(), invocation);
  if (!options_.triage) return;

  // Waiting for one slow input takes seconds, which a short campaign can spare only at its end.
  waiting_.charge(Clock::now(), kCrashPatience * invocation.hang_limit);
  BugList list = BugList::load_and_mend(home_);
  for (const std::string& note : std::exchange(list.notes, {})) observer_.notice(note);
  triager_.emplace(std::move(list),
                   CheckerOptions{.usual = std::move(invocation),
                                  .role = CheckerOptions::Role::kFuzzed,
                                  .keep_going = [this] { return keep_going_(); },
                                  .notice = [this](const std::string& line) { observer_.notice(line); }},
                   [this](const Bug& bug) { observer_.bug_changed(bug); });
  // The campaign confirms its earlier timeouts itself.
  add_saved_findings(false);
  save();
}

void CampaignTriage::add_saved_findings(bool with_timeouts) {
  std::vector<fs::path> folders = instances_();
  folders.push_back(home_);
  for (const fs::path& folder : folders) {
    for (Suspect& suspect : saved_findings(folder)) {
      const auto is_copy = [&](const auto& seed) { return seed.second == suspect.path; };
      if ((with_timeouts || suspect.record != Suspect::Record::kTimedOut) &&
          std::ranges::none_of(seeds_, is_copy))
        triager_->add_if_new(std::move(suspect));
    }
  }
}

void CampaignTriage::finding_saved(const fs::path& path) {
  if (triager_) triager_->add(suspect_at(path));
}

void CampaignTriage::crash_passed_over(ByteView input, const RunResult& crash) {
  if (triager_) sieve_.offer(input, crash);
}

void CampaignTriage::builds_changed(const CheckingBuilds& builds) {
  builds_ = builds;
  builds_are_news_ = true;
  if (!builds.pending || builds.with({Sanitizer::kAddress}) != nullptr) patience_ends_ = {};
}

void CampaignTriage::pass_on_builds() {
  if (!std::exchange(builds_are_news_, false)) return;
  triager_->builds_changed(builds_);
  next_queue_scan_ = {};
}

void CampaignTriage::seed_crashed(const fs::path& path, ByteView bytes) {
  ++crashing_seeds_;
  seeds_.emplace_back(path, keep("seed", bytes));
  if (triager_) triager_->add({path, Suspect::Record::kCrashed, Bytes{bytes.begin(), bytes.end()}});
}

fs::path CampaignTriage::keep(const char* kind, ByteView input) const {
  fs::path file = home_ / kUnexaminedFolder / format("%s-%016" PRIx64, kind, fnv1a(input));
  std::error_code ignored;  // Writing fails next, and names the file.
  fs::create_directory(file.parent_path(), ignored);
  write_test(file, input);
  return file;
}

void CampaignTriage::keep_unsifted() {
  if (++kept_crashes_ <= kMostKeptCrashes) {
    triager_->add({keep("crash", sieve_.next().input)});
  } else {
    ++lost_crashes_;
  }
}

void CampaignTriage::sift() {
  const std::optional<std::string> bug =
      triager_->group_unsaved(sieve_.next().input, [&] { keep_unsifted(); });
  if (bug || keep_going_()) sieve_.settle(bug);
}

/// A leak ends no run, so it is looked for in the inputs that did something new.
void CampaignTriage::add_queue() {
  const Clock::time_point start = Clock::now();
  next_queue_scan_ = start + kQueueScanInterval;
  if (!detect_leaks_ && !triager_->can_check_leaks()) return;
  // Unless the user has asked for all, those with only new counts wait until there is nothing better.
  const bool all = detect_leaks_ || options_.campaign.checking.named.has(Sanitizer::kLeak);
  constexpr std::size_t kFewWaiting = 100;
  std::vector<fs::path> lesser;
  const std::vector<fs::path> folders = instances_();
  for (const fs::path& folder : folders) {
    for (fs::path& path : inputs_at(folder / Shelf::kQueue)) {
      const std::optional<ParsedName> name = parse_name(path.filename().native());
      const auto is_source = [&](const fs::path& other) { return other.filename() == name->peer; };
      if (name && std::ranges::any_of(folders, is_source)) continue;
      const bool unfreed = path.filename().native().find(kUnfreedLabel) != std::string::npos;
      if (all || !name || name->new_edge || !name->seed.empty() || unfreed) {
        triager_->add_if_new({path, Suspect::Record::kQueued});
      } else {
        lesser.push_back(std::move(path));
      }
    }
  }
  for (const fs::path& path : lesser) {
    if (triager_->left(Work::kLeakCheck) < kFewWaiting)
      triager_->add_if_new({path, Suspect::Record::kQueued});
  }
  // A long queue is listed less often.
  next_queue_scan_ = std::max(next_queue_scan_, start + 200 * (Clock::now() - start));
}

/// Naming a sanitizer asks for its verdict.
void CampaignTriage::make_sure_of_named_sanitizers(const Status& last) {
  const Sanitizers& built_in = triager_->usual().build.sanitizers;
  for (const Sanitizer each : kAllSanitizers) {
    if (!options_.campaign.checking.named.has(each) || built_in.cover({each})) continue;
    const auto* const counted =
        std::ranges::find(kRunsBySanitizer, each, [](const auto& pair) { return pair.first; });
    const bool ran =
        counted == std::end(kRunsBySanitizer)
            ? triager_->can_check_leaks()
            : builds_.with({each}) != nullptr && last.*counted->second > 0 && last.unchecked_entries == 0;
    if (ran) continue;
    const bool refused = builds_.with({each}) == nullptr && !builds_.obstacles.empty();
    triager_->note_not_checked("queue", "The " + std::string{name_of(each)} +
                                            " sanitizer was asked for, and has not run the whole queue. " +
                                            (refused ? builds_.obstacles : "Resume the campaign."));
  }
}

/// A campaign that found nothing at all may have had a program that never looked at its input.
void CampaignTriage::make_sure_of_input() {
  std::vector<fs::path> entries;
  for (const fs::path& folder : instances_())
    std::ranges::move(inputs_at(folder / Shelf::kQueue), std::back_inserter(entries));
  const auto is_find = [](const fs::path& path) {
    return path.filename().native().find(",op:") != std::string::npos;
  };
  if (!entries.empty() && triager_->list().bugs.empty() && std::ranges::none_of(entries, is_find))
    triager_->make_sure_of_input(entries.front());
}

/// A second copy of the program may abort or wait for ever, for a lock or a port that the first one holds.
/// Every input would then seem to show that as a bug.
bool CampaignTriage::can_run_beside_campaign() {
  if (beside_ == Beside::kWorks) return true;
  std::vector<fs::path> entries;
  for (const fs::path& folder : instances_()) {
    if (entries.empty()) entries = inputs_at(folder / Shelf::kQueue);
  }
  if (entries.empty() || !grouping_.allows()) return false;
  const Clock::time_point start = Clock::now();
  const bool fails = triager_->fails_on(beside_ == Beside::kUntried ? entries.front() : entries.back());
  grouping_.charge(start, std::max<Clock::duration>(Clock::now() - start, fails ? 2s : 0s));
  if (!keep_going_()) return false;
  if (fails && beside_ == Beside::kUntried)
    observer_.notice(
        "The target fails when a second copy is started, so its findings wait for the campaign's end.");
  beside_ = fails ? Beside::kFails : Beside::kWorks;
  return !fails;
}

void CampaignTriage::save() {
  triager_->save();
  observer_.bugs_listed(triager_->list());
  std::erase_if(seeds_, [&](const auto& seed) {
    // A copy that stays is examined once more.
    return triager_->has_verdict(seed.first) && remove_test(seed.second);
  });
}

void CampaignTriage::take_time(const std::function<bool()>& keep_going) {
  if (!triager_) return;
  pass_on_builds();
  if (Clock::now() >= next_queue_scan_) add_queue();
  const auto left = [&](std::initializer_list<Work> kinds) {
    return std::ranges::any_of(kinds, [&](Work work) { return triager_->left(work) > 0; });
  };
  const auto within = [&](TimeShare& share, const auto& due, const auto& step) {
    while (due() && (share.allows() || (&share == &grouping_ && Clock::now() >= catching_up_)) &&
           keep_going_()) {
      const Clock::time_point start = Clock::now();
      step();
      share.charge(start);
    }
  };
  const auto work_on = [&](TimeShare& share, Work work) {
    within(
        share, [&] { return triager_->left(work) > 0; }, [&] { triager_->step(work); });
  };
  const bool busy =
      left({Work::kRecheck, Work::kGroup, Work::kGlance, Work::kWait, Work::kWaitAgain, Work::kLeakCheck}) ||
      triager_->left_to_refine() > 0 || !sieve_.empty();
  if (!busy && triager_->saved()) return;

  keep_going_ = keep_going;
  if (busy && Clock::now() >= patience_ends_ && can_run_beside_campaign()) {
    work_on(grouping_, Work::kRecheck);
    if (!left({Work::kRecheck})) work_on(grouping_, Work::kGroup);
    if (!left({Work::kRecheck, Work::kGroup})) {
      // A crash that is not saved has one try, which must not be spent where no crash repeats.
      within(
          grouping_, [&] { return !sieve_.empty() && triager_->has_shown_fault(); }, [&] { sift(); });
      work_on(grouping_, Work::kGlance);
      work_on(waiting_, Work::kWait);
      work_on(waiting_, Work::kWaitAgain);
      work_on(leak_checking_, Work::kLeakCheck);
      within(
          grouping_, [&] { return triager_->left_to_refine() > 0; },
          [&] { triager_->refine_next(kTimePerBug); });
    }
  }
  within(
      saving_, [&] { return !triager_->saved(); }, [&] { save(); });
}

std::optional<BugList> CampaignTriage::finish(const Status& last,
                                              const std::function<bool()>& stop_requested) {
  if (!triager_) return std::nullopt;
  pass_on_builds();
  triager_->campaign_stopped();
  // Besides the timeouts, a worker may have been killed between saving a finding and telling of it.
  add_saved_findings(true);
  add_queue();
  std::optional<Clock::time_point> grace_end;
  Clock::time_point closing_end =
      options_.campaign.is_punctual ? Clock::now() + kPunctualClosingTime : Clock::time_point::max();
  keep_going_ = [&] {
    if (!grace_end && stop_requested()) grace_end = Clock::now() + kGrace;
    return Clock::now() < std::min(grace_end.value_or(closing_end), closing_end);
  };
  const auto until = [&](Clock::time_point end) { return Clock::now() < end && keep_going_(); };
  const auto work_on = [&](Work work, Clock::duration time) {
    for (const auto end = Clock::now() + time; triager_->left(work) > 0 && until(end);) triager_->step(work);
  };
  const auto refine = [&] {
    for (const auto end = Clock::now() + kClosingTimeForBugs; triager_->left_to_refine() > 0 && until(end);)
      triager_->refine_next((std::min(end, closing_end - kGrace) - Clock::now()) /
                            static_cast<int>(triager_->left_to_refine()));
  };

  work_on(Work::kRecheck, kClosingTimeForCrashes);
  work_on(Work::kGroup, kClosingTimeForCrashes);
  for (const auto end = Clock::now() + kClosingTimeForUnsaved; !sieve_.empty() && until(end);) sift();
  for (; !sieve_.empty(); sieve_.settle(std::nullopt)) keep_unsifted();
  work_on(Work::kGroup, kClosingTimeForRepeats);
  const bool leaks_named = options_.campaign.checking.named.has(Sanitizer::kLeak);
  work_on(Work::kLeakCheck, leaks_named ? kClosingTimeForCrashes : kClosingTimeForLeaks);
  triager_->settle_leaks();
  refine();
  // Last, since they take longest, and so are what a user will cut short.
  work_on(Work::kGlance, options_.gated ? kClosingTimeForCrashes : kClosingTimeForSlow);
  work_on(Work::kWait, options_.gated ? kClosingTimeForCrashes : kClosingTimeForSlow);
  work_on(Work::kWaitAgain, options_.gated ? kClosingTimeForSlow : kClosingTimeForRepeats);
  refine();
  closing_end = Clock::time_point::max();
  make_sure_of_input();
  make_sure_of_named_sanitizers(last);
  keep_going_ = [] { return true; };

  if (const std::size_t lost = lost_crashes_ + sieve_.dropped(); lost > 0) {
    triager_->note_not_checked("unsaved crashes",
                               format("There was no room to keep %zu crashes that no listed bug "
                                      "explains. Fix the listed bugs, and resume.",
                                      lost));
  }
  save();
  const BugList& list = triager_->list();
  if (list.unexamined.total() == 0 && !list.incomplete()) {
    std::set<std::string> needed;
    for (const Bug& bug : list.bugs)
      needed.insert(bug.invocation.target.environment.begin(), bug.invocation.target.environment.end());
    Origins::forget_variables(home_, needed);
  }
  return list;
}

}  // namespace beagle
