#include "tools/fuzz/triaging_console.h"

#include "base/coprocess.h"
#include "engine/storage/file_names.h"
#include "engine/triage/suspects.h"
#include "tools/cli/command.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Record = Suspect::Record;

constexpr auto kTimePerBug = 3s;
constexpr auto kQueueScanInterval = 10s;
/// After the campaign: for crashes, since each may be a new bug; for unsaved crashes, and again for hangs;
/// and for minimising.
constexpr auto kClosingTimeForCrashes = 60s;
constexpr auto kClosingTimeForRest = 3s;
constexpr auto kClosingTimeForBugs = 10s;
/// For all of that together, once the user has asked for a stop.
constexpr auto kGrace = 400ms;

/// A twentieth of the workers' time, after a first second that is free, and at most half a core.
TimeShare share_for_triage(const FuzzOptions& options) {
  return {std::max(20 / static_cast<int>(options.workers.value_or(1)), 2), 1s};
}

Record record_of(FindingKind kind) {
  switch (kind) {
    case FindingKind::kCrash:
    case FindingKind::kSequenceCrash:
      return Record::kCrashed;
    case FindingKind::kHang:
      return Record::kHung;
    case FindingKind::kOutOfMemory:
      return Record::kSwollen;
    default:
      return Record::kNone;
  }
}

}  // namespace

TriagingConsole::TriagingConsole(const FuzzOptions& options)
    : Console{options.status_screen, options.stop_rules},
      options_{options},
      program_{find_program(options.campaign.target.command.front()).value_or("")},
      adviser_{program_},
      grouping_{share_for_triage(options)},
      refining_{share_for_triage(options)} {}

void TriagingConsole::opened(const fs::path& folder) {
  open(folder, [folder] { return std::vector{folder}; });
}

void TriagingConsole::open(const fs::path& home, Instances instances) {
  instances_ = std::move(instances);
  const CampaignOptions& campaign = options_.campaign;
  if (campaign.target.instrumented && !(campaign.target.emulated && campaign.target.cover_libraries)) {
    if (const std::optional<std::string> advice = advice_on_libraries(program_, campaign.target.emulated)) {
      notice(*advice);
    }
  }
  if (options_.detect_leaks && !has_sanitizer(program_)) {
    warning("--detect-leaks will find nothing: build the target with AFL_USE_ASAN=1.");
  }
  if (!options_.triage) return;
  triager_.emplace(
      home, TriageOptions{.target = campaign.target,
                          .hang_limit = std::max(campaign.hang_timeout, campaign.timeout.value_or(0ms)),
                          .detect_leaks = options_.detect_leaks,
                          .keep_going = [this] { return keep_going_(); },
                          .on_change = [this](const Bug& bug) { notice("Bug " + bug_line(bug)); }});
  add_saved_findings();
  triager_->save();
}

void TriagingConsole::add_saved_findings() {
  for (const fs::path& folder : instances_()) {
    for (Suspect& suspect : saved_findings(folder)) triager_->add_if_new(std::move(suspect));
  }
}

void TriagingConsole::crashing_seed(const fs::path& path, ByteView bytes) {
  saw_crashing_seed_ = true;
  if (triager_) triager_->add({path, Record::kCrashed, Bytes{bytes.begin(), bytes.end()}});
}

void TriagingConsole::finding(FindingKind kind, const fs::path& path) {
  Console::finding(kind, path);
  if (triager_) triager_->add({path, record_of(kind)});
}

void TriagingConsole::passed_over(ByteView input, const RunResult& crash) {
  if (triager_) sieve_.offer(input, crash);
}

void TriagingConsole::sift() {
  const std::optional<std::string> bug = triager_->group_unsaved(sieve_.next().input);
  if (bug || keep_going_()) sieve_.settle(bug);
}

/// A leak ends no run, so it is looked for in the inputs that did something new.
void TriagingConsole::add_queue() {
  const std::vector<fs::path> folders = instances_();
  for (const fs::path& folder : folders) {
    for (const fs::path& path : inputs_at(folder / "queue")) {
      const std::optional<ParsedName> name = parse_name(path.filename().native());
      const bool copy = name && std::ranges::any_of(folders, [&](const fs::path& other) {
                          return other.filename() == name->peer;
                        });
      if (!copy) triager_->add_if_new({path});
    }
  }
  next_queue_scan_ = Clock::now() + kQueueScanInterval;
}

void TriagingConsole::between_visits(const Interlude& campaign) {
  if (const std::optional<std::string> advice = adviser_.advice(campaign)) warning(*advice);
  triage(campaign.keep_going);
}

void TriagingConsole::triage(const std::function<bool()>& keep_going) {
  if (!triager_) return;
  if (options_.detect_leaks && Clock::now() >= next_queue_scan_) add_queue();
  if (triager_->left_to_group() + triager_->left_to_refine() == 0 && sieve_.empty()) return;

  keep_going_ = keep_going;
  while (triager_->left_to_group() > 0 && grouping_.allows() && keep_going_()) {
    const Clock::time_point start = Clock::now();
    triager_->group_next();
    if (triager_->left_to_group() == 0) triager_->save();
    grouping_.charge(start);
  }
  while (!sieve_.empty() && triager_->crashes_grouped() && grouping_.allows() && keep_going_()) {
    const Clock::time_point start = Clock::now();
    sift();
    grouping_.charge(start);
  }
  if (triager_->left_to_refine() > 0 && triager_->crashes_grouped() && refining_.allows() && keep_going_()) {
    const Clock::time_point start = Clock::now();
    triager_->refine_next(kTimePerBug);
    refining_.charge(start);
  }
}

std::optional<BugList> TriagingConsole::finish() {
  if (!triager_) return std::nullopt;
  // A worker may have been killed between saving a finding and telling of it.
  if (options_.workers) add_saved_findings();
  if (options_.detect_leaks) add_queue();
  std::optional<Clock::time_point> grace_end;
  keep_going_ = [&] {
    if (!grace_end && beagle::stop_requested()) grace_end = Clock::now() + kGrace;
    return !grace_end || Clock::now() < *grace_end;
  };
  const auto until = [&](Clock::time_point end) { return Clock::now() < end && keep_going_(); };

  for (const auto end = Clock::now() + kClosingTimeForCrashes; !triager_->crashes_grouped() && until(end);) {
    triager_->group_next();
  }
  for (const auto end = Clock::now() + kClosingTimeForRest; !sieve_.empty() && until(end);) sift();
  for (const auto end = Clock::now() + kClosingTimeForRest; triager_->left_to_group() > 0 && until(end);) {
    triager_->group_next();
  }
  for (const auto end = Clock::now() + kClosingTimeForBugs; triager_->left_to_refine() > 0 && until(end);) {
    triager_->refine_next((end - Clock::now()) / static_cast<int>(triager_->left_to_refine()));
  }
  keep_going_ = nullptr;
  triager_->save();
  return triager_->list();
}

}  // namespace beagle
