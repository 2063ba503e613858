#include "engine/checking/checks.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "engine/execution/process/target_file.h"
#include "engine/storage/test_files.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

/// The checking builds have one part in so many of the time, and twice that once the main build has found
/// nothing for so long. With triage, a campaign then keeps three quarters of its runs.
constexpr int kTimePerCheckingTime = 7;
constexpr auto kStall = 60s;
constexpr auto kListeningInterval = 100ms;
constexpr std::uint32_t kMostCheckedFiles = 5000;

/// After the campaign: for the builds, and for them to run the queue; the second of each if the user has
/// named a sanitizer. Then for the shortlists, as far as their share of the campaign was not used.
constexpr std::chrono::seconds kClosingTimeForBuilds[] = {30s, 600s};
constexpr std::chrono::seconds kClosingTimeForQueue[] = {10s, 120s};
constexpr auto kLeastClosingTime = 300ms;
constexpr auto kMostClosingTime = 5s;

bool checks_addresses(const BuildAtWork& build) { return build.sanitizers().has(Sanitizer::kAddress); }

/// Bad accesses matter most, so that build has twice the time of another.
int cost_factor(const BuildAtWork& build) { return checks_addresses(build) ? 1 : 2; }

}  // namespace

Checks::Checks(const CampaignOptions& options, Evaluator& evaluator, Corpus& corpus, Archive& archive,
               const CampaignClock& clock, CampaignObserver& observer, BugKeeper& bugs, const Aim* aim)
    : options_{options},
      evaluator_{evaluator},
      corpus_{corpus},
      archive_{archive},
      clock_{clock},
      observer_{observer},
      bugs_{bugs},
      aim_{aim},
      share_{kTimePerCheckingTime, 100ms} {
  for (const fs::path& path : archive.folder().list(Shelf::kChecked)) {
    const std::optional<std::uint32_t> id = parse_id(path.filename().native());
    figures_.saved_checked += id.has_value();
    if (id) next_id_ = std::max(next_id_, *id + 1);
  }
  if (options.checking.wanted().empty()) return;
  maker_.emplace(require_program(options.target.command.front()), options.checking, options.workshop,
                 [&observer](const std::string& line) { observer.notice(line); });
}

void Checks::begin() {
  const std::vector<std::string>& own = options_.checking.own_builds;
  if (!maker_ && own.empty()) return;
  backlog_.emplace();
  for (std::size_t i = 0; i < own.size(); ++i)
    start(CheckingOptions::name_of_own(i), sanitizers_of(own[i]), own[i]);
  if (!maker_) backlog_.reset();
  evaluator_.watch([this](const Batch& batch) { offer(batch); },
                   aim_ != nullptr ? Detail::kTrace : Detail::kPathHash);
}

void Checks::offer(const Batch& batch) {
  for (std::size_t i = 0; i < batch.results().size(); ++i) {
    const RunResult& result = batch.results()[i];
    if (result.outcome != Outcome::kOk) continue;
    const bool urgent = aim_ != nullptr && aim_->is_reached_by(result.trace);
    if (backlog_) backlog_->offer(batch.input(i), result, urgent);
    for (Member& member : members_) member.build.shortlist().offer(batch.input(i), result, urgent);
  }
}

void Checks::start(const std::string& name, Sanitizers sanitizers, const std::string& program) {
  TargetOptions target = options_.target;
  target.command.front() = program;
  target.memory_limit.reset();
  target.emulated = target.show_output = target.instrumented = false;
  target.instrumented = inspect_target(target).runtime != TargetFile::Runtime::kUnknown;
  const Clock::duration used = members_.empty() ? Clock::duration{} : members_.front().used;
  members_.push_back({{name, sanitizers, target, evaluator_, backlog_.value_or(Shortlist{})}, used});
  for (const fs::path& path : archive_.folder().list(Shelf::kChecked)) {
    std::error_code error;
    if (parse_build(path.filename().native()) != name || fs::file_size(path, error) > wire::kMaxInputSize)
      continue;
    // In a newer build it may show another bug than it is listed for, and no later run would.
    if (members_.back().build.recall(read_test(path)) &&
        fs::last_write_time(require_program(program), error) > fs::last_write_time(path, error))
      bugs_.finding_saved(path);
  }
}

void Checks::listen(std::chrono::milliseconds patience) {
  if (!maker_ || !maker_->listen(patience)) return;
  const CheckingBuilds& builds = maker_->builds();
  for (; started_ < builds.ready.size(); ++started_) {
    const CheckingBuild& build = builds.ready[started_];
    const std::string name = join(build.sanitizers.names(), "+");
    if (build.sanitizers == Sanitizers{Sanitizer::kLeak}) continue;  // Triage looks for leaks.
    try {
      start(name, build.sanitizers, build.path);
      observer_.notice("Checking with " + name + ".");
    } catch (const UserError& error) {
      if (evaluator_.keep_going())
        observer_.warning("The " + name + " checking build is off: " + one_line(error.diagnosis()));
    }
  }
  bugs_.builds_changed(builds);
  if (builds.pending) return;
  backlog_.reset();
  if (members_.empty()) return evaluator_.watch({});
  figures_.checking_ready_time = clock_.run_time();
  figures_.checking_ready_runs = evaluator_.runs();
}

void Checks::take_time() {
  if (!backlog_ && members_.empty()) return;
  const Clock::time_point start = Clock::now();
  if (start >= next_listening_) {
    next_listening_ = start + kListeningInterval;
    listen();
    // Only while a build that would see a fault in them makes the real calls.
    evaluator_.skip_unseen_output(std::ranges::any_of(members_, checks_addresses, &Member::build));
    if (std::exchange(entries_at_last_find_, corpus_.size()) != corpus_.size()) last_find_ = start;
  }
  while (evaluator_.keep_going() && take_turn(&BuildAtWork::has_urgent_runs)) {
  }
  while (share_.allows() && evaluator_.keep_going()) {
    const Clock::time_point turn = Clock::now();
    if (!take_turn([this](const BuildAtWork& build) { return !build.idle(corpus_); })) return;
    share_.charge(turn, (Clock::now() - turn) / (turn - last_find_ > kStall ? 2 : 1));
  }
}

bool Checks::take_turn(const std::function<bool(const BuildAtWork&)>& has_work) {
  const auto next = std::ranges::min_element(members_, {}, [&](const Member& member) {
    return std::pair{!has_work(member.build), member.used};
  });
  if (next == members_.end() || !has_work(next->build)) return false;
  BuildAtWork& build = next->build;
  const Clock::time_point start = Clock::now();
  std::vector<Bytes> faulty;
  try {
    const std::size_t runs =
        build.take_turn(corpus_, [&](ByteView input) { faulty.emplace_back(input.begin(), input.end()); });
    figures_.checked_runs += runs;
    for (const auto& [sanitizer, member] : kRunsBySanitizer)
      figures_.*member += build.sanitizers().has(sanitizer) ? runs : 0;
  } catch (const UserError& error) {
    observer_.warning("The " + build.name() + " checking build is off: " + one_line(error.diagnosis()));
    members_.erase(next);
    evaluator_.skip_unseen_output(false);
    return true;
  }
  for (const Bytes& input : faulty) keep(build, input);
  if (const std::optional<std::string> complaint = build.complaint()) observer_.warning(*complaint);
  next->used += cost_factor(build) * (Clock::now() - start);
  time_used_ += Clock::now() - start;
  return true;
}

void Checks::keep(const BuildAtWork& build, ByteView input) {
  if (figures_.saved_checked >= kMostCheckedFiles) return;
  const fs::path path = archive_.add(
      {Shelf::kChecked, next_id_++, build_field(build.name()), input, "check", evaluator_.runs()});
  observer_.finding(FindingKind::kChecked, path);
  bugs_.finding_saved(path);
  if (++figures_.saved_checked == kMostCheckedFiles) {
    observer_.warning(format("%s has reached its limit of %u files; no more will be saved there.",
                             quote(path.parent_path().native()).c_str(), kMostCheckedFiles));
  }
}

void Checks::wait_for_builds(const std::function<void()>& pulse) {
  const Clock::duration patience = kClosingTimeForBuilds[options_.checking.named.empty() ? 0 : 1];
  const Clock::time_point start = Clock::now();
  evaluator_.allow_closing_time(patience + options_.target.start_limit);
  for (bool told = false; maker_ && maker_->builds().pending && evaluator_.keep_going(); pulse()) {
    listen(kListeningInterval);
    const Clock::duration waited = Clock::now() - start;
    // The estimate is rough, and most often too long.
    if (waited + maker_->time_left() / 2 > patience) return;
    if (waited > 1s && maker_->builds().pending && !std::exchange(told, true))
      observer_.notice("Waiting for the checking builds (" + maker_->progress() + "); Ctrl-C ends at once.");
  }
}

void Checks::finish(const std::function<void()>& pulse) {
  if (!backlog_ && members_.empty()) return;
  wait_for_builds(pulse);
  figures_.building = maker_ ? maker_->progress() : "";
  maker_.reset();
  const auto catch_up = [&](Clock::duration time, const std::function<bool(const BuildAtWork&)>& has_work) {
    // The turn in hand may end.
    evaluator_.allow_closing_time(time + evaluator_.hang_timeout());
    for (const auto end = Clock::now() + time;
         Clock::now() < end && evaluator_.keep_going() && take_turn(has_work);)
      pulse();
  };
  catch_up(kClosingTimeForQueue[options_.checking.named.empty() ? 0 : 1],
           [this](const BuildAtWork& build) { return build.entries_left(corpus_) > 0; });
  const Clock::duration owed = clock_.elapsed() / kTimePerCheckingTime - time_used_;
  catch_up(std::clamp<Clock::duration>(owed, kLeastClosingTime, kMostClosingTime),
           [this](const BuildAtWork& build) { return !build.idle(corpus_); });
}

void Checks::describe(Status& status) const {
  status.checked_runs = figures_.checked_runs;
  for (const auto& [sanitizer, member] : kRunsBySanitizer) status.*member = figures_.*member;
  status.saved_checked = figures_.saved_checked;
  status.checking_ready_time = figures_.checking_ready_time;
  status.checking_ready_runs = figures_.checking_ready_runs;
  status.building = maker_ ? maker_->progress() : figures_.building;
  status.unchecked_entries = 0;
  for (const Member& member : members_)
    status.unchecked_entries = std::max(status.unchecked_entries, member.build.entries_left(corpus_));
}

void Checks::save(StateWriter& out) const {
  out.put(figures_.checked_runs);
  for (const auto& [sanitizer, member] : kRunsBySanitizer) out.put(figures_.*member);
}

void Checks::load(StateReader& in) {
  figures_.checked_runs = in.get<std::uint64_t>();
  for (const auto& [sanitizer, member] : kRunsBySanitizer) figures_.*member = in.get<std::uint64_t>();
}

}  // namespace beagle
