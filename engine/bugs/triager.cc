#include "engine/bugs/triager.h"

#include <algorithm>
#include <ctime>

#include "base/error.h"
#include "base/text.h"
#include "base/text_file.h"
#include "engine/bugs/consequences.h"
#include "engine/bugs/shrinker.h"
#include "engine/storage/file_names.h"
#include "engine/storage/test_files.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Record = Suspect::Record;

constexpr std::size_t kLargestInput = 64U << 20;
/// The part of the hang limit after which a slow input is first sampled.
constexpr int kShortLook = 5;
/// For a crash of which nothing else is known. One that repeats three times in ten is missed once in 40,000.
constexpr std::uint32_t kTriesForCrash = 30;
constexpr std::uint32_t kMostTries = 300;

constexpr std::string_view kPending =
    "Triage ended before it had been tried again with the program alone. Run afl-triage on the folder.";

Fault unreproduced_fault() {
  return {.kind = std::string{kUnreproduced},
          .signature = std::string{kUnreproduced},
          .missing =
              "These inputs crashed under the fuzzer but not when replayed alone, so there is no stack. The "
              "crash may need earlier inputs (see sequences/), or depend on timing or the layout of memory."};
}

/// A campaign's invocation, as the checking build in the name of `file` runs it.
Invocation in_build_of(const fs::path& file, Invocation invocation) {
  const std::string build = parse_build(file.filename().native());
  if (build.empty() || shelf_named(file.parent_path()) != Shelf::kChecked) return invocation;
  invocation.through = Sanitizers::parse(build).value_or(Sanitizers{});
  const std::vector<std::string> own = invocation.checking.own_builds;
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (build != CheckingOptions::name_of_own(i)) continue;
    replace_program(invocation, own[i]);
    invocation.build = {};
  }
  return invocation;
}

/// The less, the better it shows its bug.
auto rank_of(const Fault& fault, const Invocation& invocation) {
  return std::tuple{is_advisory(fault, invocation), fault.effect,
                    invocation.through.empty() || !is_caught(fault)};
}

std::chrono::milliseconds limit_for(const Fault& fault, const Invocation& invocation) {
  return invocation.hang_limit * (fault.kind == kHang ? 1 : kCrashPatience);
}

/// The clean runs that show a bug to be gone. Even if it is half as likely as measured, it passes them once
/// in 20,000 times.
std::uint32_t tries_for(const Bug& bug) {
  if (was_stopped(bug.fault)) return 2;
  if (bug.tries == 0 || bug.fault.kind == kUnreproduced) return kTriesForCrash;
  if (bug.reproduced >= bug.tries) return kReliabilityRuns;
  return bug.reproduced == 0 ? kMostTries : std::min(20 * bug.tries / bug.reproduced, kMostTries);
}

fs::file_time_type time_of(const fs::path& file) {
  std::error_code error;
  return fs::last_write_time(file, error);
}

}  // namespace

Triager::Triager(BugList list, const CheckerOptions& options, std::function<void(const Bug&)> on_change)
    : list_{std::move(list)},
      checker_{options, list_.successors},
      on_change_{std::move(on_change)},
      of_campaign_{options.role == CheckerOptions::Role::kFuzzed} {
  // A build that was there all along is no fix of the last one.
  if (std::error_code error; of_campaign_ && list_.usual.known() &&
                             (!fs::exists(list_.usual.program(), error) ||
                              time_of(usual().program()) >= time_of(list_.folder / "bugs.json"))) {
    checker_.succeed(list_.usual);
  }
  // What is another program must not be what a later command falls back on.
  const bool stranger = options.role == CheckerOptions::Role::kReplacement && !list_.bugs.empty() &&
                        checker_.laboratory().program(checker_.usual()).unlike(list_.usual.build);
  if (!stranger) list_.usual = checker_.adjusted(checker_.usual());
  list_.not_checked.clear();
  if (!list_.harmless) list_.harmless.emplace();
  // Deleting a bug's folder makes it as if never seen.
  std::error_code error;
  std::erase_if(list_.bugs,
                [&](const Bug& bug) { return !fs::exists(list_.folder_of(bug) / "input", error); });
  first_new_ = list_.bugs.size();
  for (std::size_t place = 0; place < list_.bugs.size(); ++place) {
    Bug& bug = list_.bugs[place];
    bug.is_new &= !of_campaign_;
    index_.add(bug, place);
    to_recheck_.push_back(place);
    if (!bug.gone) bug.not_checked = kPending;
    for (const std::string& name : bug.found_in) listed_[name] = place;
  }
}

void Triager::add(Suspect suspect) {
  const std::string name = list_.name_of(suspect.path);
  added_.insert(name);
  if (suspect.record == Record::kQueued && leaks_go_to_checking_build())
    return queue(Work::kLeakCheck).push_back(std::move(suspect));
  if (!waiting_.insert(name).second) return;
  const bool slow = suspect.record == Record::kHung || suspect.record == Record::kTimedOut;
  queue(slow ? Work::kGlance : Work::kGroup).push_back(std::move(suspect));
  ++unsaved_changes_;
}

void Triager::add_if_new(Suspect suspect) {
  const std::string name = list_.name_of(suspect.path);
  // Each start learns anew what the seeds leak.
  const bool again = suspect.record == Record::kQueued && leaks_go_to_checking_build();
  if (!added_.contains(name) && (again || !listed_.contains(name))) add(std::move(suspect));
}

std::size_t Triager::left(Work work) const {
  return work == Work::kRecheck ? to_recheck_.size() + to_explain_.size()
                                : queues_.at(static_cast<std::size_t>(work)).size();
}

void Triager::step(Work work) {
  // The step in hand stays where it is, so that a save counts it and an interruption keeps it.
  if (work == Work::kRecheck && !to_recheck_.empty()) {
    recheck(to_recheck_.front());
  } else if (work == Work::kRecheck) {
    explain(to_explain_.front());
    if (checker_.keep_going()) to_explain_.pop_front();
  } else if (work == Work::kLeakCheck) {
    check_leaks(queue(work).front());
    if (checker_.keep_going()) queue(work).pop_front();
  } else {
    group(queue(work).front(), work);
  }
  changed();
}

Bytes Triager::read_input(const fs::path& file) { return queue_reader_.read(file, kLargestInput); }

Invocation Triager::origin_of(const fs::path& file) {
  if (const std::shared_ptr<const Invocation> origin =
          origins_.of_file(fs::absolute(file).lexically_normal())) {
    // The record leaves out most variables, and a campaign that is still running has them all.
    const Invocation& usual = checker_.usual();
    const auto ours = [&](const std::string& variable) {
      return std::ranges::count(*usual.inherited, variable) > 0;
    };
    const bool current = of_campaign_ && origin->inherited && std::ranges::all_of(*origin->inherited, ours) &&
                         to_json(*origin).dump() == to_json(usual).dump();
    return in_build_of(file, checker_.adjusted(current ? usual : *origin));
  }
  const auto listed = listed_.find(list_.name_of(file));
  return in_build_of(file, checker_.adjusted(listed != listed_.end() ? list_.bugs[listed->second].invocation
                                                                     : checker_.usual()));
}

bool Triager::rebuilt(const Bug& bug) {
  const fs::file_time_type seen = time_of(list_.folder_of(bug) / "input");
  const auto newer = [&](const Frame& frame) { return frame.user && time_of(frame.module) > seen; };
  return checker_.rebuilt(bug.invocation, seen) || std::ranges::any_of(bug.fault.stack, newer);
}

/// Gives a sighting only of `bug`, and then its input in `input`. Other faults on the way go to `others`.
Check Triager::look_for(const Bug& bug, std::vector<std::pair<Sighting, Bytes>>& others, Bytes& input) {
  const auto is_it = [&](const Fault& fault) {
    return bug.fault.kind == kUnknownKind || same_bug(bug.fault, fault) ||
           (bug.fault.kind != kUnreproduced && same_bug_moved(bug.fault, fault));
  };
  const Invocation own = checker_.adjusted(bug.invocation);
  input = bug.input;
  // A hang may turn out to be a slow crash, but waiting for that would hold up a campaign.
  Check check = beside_campaign_ || bug.fault.kind != kHang || bug.ends
                    ? Check{}
                    : checker_.check(own, input, own.hang_limit * kCrashPatience, 1, is_it);
  if (!check.sighting) check = checker_.check(own, input, limit_for(bug.fault, own), tries_for(bug), is_it);
  if (check.sighting && is_it(check.sighting->fault)) return check;
  if (check.sighting) {
    const Fault& other = check.sighting->fault;
    // A leak is told at the end of a run, and the other two kinds only stood for a fault that was not known.
    if (other.kind != kLeak && !other.recovered && bug.fault.kind != kUnreproduced &&
        (bug.fault.kind != kHang || was_stopped(other)))
      check.not_checked =
          "Its input now stops at " + headline(other) + ". Fix that, and run afl-triage again.";
    others.emplace_back(*std::exchange(check.sighting, std::nullopt), input);
  }
  if (!check.not_checked.empty() || bug.gone) return check;

  if (bug.fault.kind == kUnreproduced && !rebuilt(bug)) return check;

  // A fix may cover the smallest input and not the others.
  for (const std::string& name : bug.found_in) {
    const fs::path file = list_.folder / name;
    try {
      input = read_input(file);
    } catch (const UserError&) {
      continue;  // If it is a finding and is still there, grouping it says so.
    }
    Invocation origin = origin_of(file);
    origin.detect_leaks = own.detect_leaks;
    if (!own.through.empty() && origin.program() == own.program()) origin.through = own.through;
    if (origin.inherited)
      origin.inherited->insert(origin.inherited->end(), own.target.environment.begin(),
                               own.target.environment.end());
    const std::uint32_t tries = bug.reproduced < bug.tries ? kReliabilityRuns : 1;
    check = checker_.check(origin, input, limit_for(bug.fault, origin), tries, is_it);
    if (check.sighting && is_it(check.sighting->fault)) return check;
    if (check.sighting) others.emplace_back(*std::exchange(check.sighting, std::nullopt), input);
    if (!check.not_checked.empty()) break;
  }
  return check;
}

void Triager::recheck(std::size_t place) {
  Bug& bug = list_.bugs[place];
  std::vector<std::pair<Sighting, Bytes>> others;
  Bytes input;
  Check check = look_for(bug, others, input);
  if (!checker_.keep_going()) return;
  to_recheck_.pop_front();

  const bool was_gone = bug.gone;
  if (check.sighting) {
    bug.gone = false;
    bug.is_new |= was_gone;
    bug.not_checked.clear();
    if (input != bug.input) {
      bug.input = std::move(input);
      bug.minimised = false;
      bug.reproduced = bug.tries = 0;
    } else if (check.tries > 1) {
      ++bug.reproduced;
      bug.tries += check.tries;
    }
    adopt(place, std::move(*check.sighting));
  } else if (beside_campaign_) {
    if (!bug.gone) to_recheck_alone_.push_back(place);
  } else if (!bug.gone) {
    // Clean runs of the very code that failed only now and then prove nothing.
    const bool explained = bug.fault.kind == kUnreproduced && !others.empty() && bug.found_in.size() <= 1;
    const bool by_chance =
        (bug.reproduced < bug.tries || bug.fault.kind == kUnreproduced) && !explained && !rebuilt(bug);
    bug.not_checked = check.not_checked.empty() ? checker_.blind_spot(bug.invocation, bug.fault.site.file)
                                                : check.not_checked;
    if (bug.not_checked.empty()) bug.not_checked = checker_.doubt_behind_options(bug.invocation, bug.input);
    bug.gone = bug.not_checked.empty() && !by_chance;
    list_.save_report(bug);
  }
  if (bug.gone != was_gone) on_change_(bug);
  for (auto& [sighting, bytes] : others) note_causes(std::move(sighting), bytes, "");
}

void Triager::group(const Suspect& suspect, Work work) {
  const std::string name = list_.name_of(suspect.path);
  const auto move_to = [&](auto& later) {
    later.push_back(suspect);
    queue(work).pop_front();
  };
  const auto finish = [&] {
    waiting_.erase(name);
    queue(work).pop_front();
  };
  Bytes input;
  try {
    input = suspect.bytes ? *suspect.bytes : read_input(suspect.path);
  } catch (const UserError& error) {
    if (std::error_code code; fs::exists(suspect.path, code) || code)
      note_not_checked(name, one_line(error.diagnosis()));
    return finish();
  }

  // A seed comes with its bytes, and has crashed just now.
  const Invocation own = suspect.bytes ? checker_.usual() : origin_of(suspect.path);
  // The recheck of a listed file's bug has made the many runs that a flaky crash needs.
  const bool crashed = suspect.record == Record::kCrashed && !listed_.contains(name) &&
                       (suspect.bytes || !list_.harmless->contains(name));
  const bool checked = suspect.record == Record::kChecked && !list_.harmless->contains(name);
  const std::uint32_t tries = !crashed && !checked          ? 1
                              : beside_campaign_ || checked ? kReliabilityRuns
                                                            : kTriesForCrash;
  const Clock::time_point start = Clock::now();
  Check check = checker_.check(
      own, input,
      work == Work::kGlance ? std::max(own.hang_limit / kShortLook, 1ms) : own.hang_limit * kCrashPatience,
      tries);
  const bool ends = !check.sighting && check.not_checked.empty() && work > Work::kGlance &&
                    Clock::now() - start > own.hang_limit;
  if (ends) check = checker_.check(own, input, own.hang_limit, 1);
  if (!checker_.keep_going()) return;

  if (work == Work::kGlance && check.sighting && check.sighting->fault.kind == kHang) {
    // Of the inputs that are stuck in one place, the first has its long run before the others.
    const bool again = !places_stuck_.insert(check.sighting->fault.signature).second;
    return move_to(queue(again ? Work::kWaitAgain : Work::kWait));
  }
  const bool doubtful =
      !check.not_checked.empty() || (suspect.record != Record::kQueued && suspect.record != Record::kNone);
  if (!check.sighting && doubtful && beside_campaign_) return move_to(to_group_alone_);
  // The word of a fuzzer stands until the program changes.
  if (!check.sighting && check.not_checked.empty() && crashed &&
      (suspect.bytes || origins_.of_file(fs::absolute(suspect.path).lexically_normal())) &&
      !checker_.rebuilt(own, time_of(suspect.path))) {
    check.sighting = {unreproduced_fault(), own};
  }
  if (check.sighting) {
    list_.harmless->erase(name);
    note_causes(std::move(*check.sighting), input, name, ends);
    if (!checker_.keep_going()) return;
  } else if (!check.not_checked.empty()) {
    list_.harmless->erase(name);
    note_not_checked(name, check.not_checked);
  } else {
    ++harmless_;
    if (suspect.record != Record::kQueued && !listed_.contains(name)) list_.harmless->insert(name);
  }
  // The bug has its own copy.
  if (check.not_checked.empty() && name.starts_with(kUnexaminedFolder)) remove_test(suspect.path);
  finish();
}

std::optional<std::string> Triager::group_unsaved(const Bytes& input, const std::function<void()>& keep) {
  const Invocation& usual = checker_.usual();
  Check check = checker_.check(usual, input, usual.hang_limit * kCrashPatience, 1);
  if (check.sighting) {
    if (const std::optional<std::size_t> place = note_causes(std::move(*check.sighting), input, ""))
      return list_.bugs[*place].id;
  }
  if (!check.not_checked.empty() && checker_.keep_going()) keep();
  return std::nullopt;
}

bool Triager::fails_on(const fs::path& entry) {
  Invocation usual = checker_.usual();
  usual.detect_leaks = false;
  const Examination seen = checker_.laboratory().examine(usual, read_input(entry), usual.hang_limit);
  return seen.fault && seen.fault->kind != kLeak;
}

void Triager::make_sure_of_input(const fs::path& entry) {
  const Examination seen = checker_.laboratory().examine(usual(), read_input(entry), usual().hang_limit);
  if (!seen.not_checked.empty() && checker_.keep_going())
    note_not_checked(list_.name_of(entry), seen.not_checked);
}

void Triager::campaign_stopped() {
  beside_campaign_ = false;
  for (const std::string& id : std::exchange(to_refine_alone_, {})) {
    if (const std::optional<std::size_t> place = index_.find(id)) to_refine_.insert(*place);
  }
  retry_postponed();
}

void Triager::retry_postponed() {
  to_recheck_.insert(to_recheck_.end(), to_recheck_alone_.begin(), to_recheck_alone_.end());
  to_recheck_alone_.clear();
  for (Suspect& suspect : std::exchange(to_group_alone_, {})) {
    waiting_.erase(list_.name_of(suspect.path));
    add(std::move(suspect));
  }
}

bool Triager::has_verdict(const fs::path& file) const {
  const std::string name = list_.name_of(file);
  return !waiting_.contains(name) && std::ranges::none_of(list_.not_checked, [&](const auto& group) {
    return group.second.contains(name);
  });
}

void Triager::note_not_checked(const std::string& name, const std::string& reason) {
  list_.not_checked[reason].insert(name);
  ++unsaved_changes_;
}

std::optional<std::size_t> Triager::note_causes(Sighting sighting, const Bytes& input,
                                                const std::string& name, bool ends) {
  if (sighting.fault.kind == kUnreproduced) return note(std::move(sighting), input, name);
  std::optional<std::size_t> first;
  std::vector<Sighting> causes = checker_.causes(std::move(sighting), input);
  // Without the second opinion, an effect would be listed as a bug.
  if (!checker_.keep_going()) return first;
  for (Sighting& cause : causes) {
    if (cause.fault.kind == kLeak && !cause.invocation.through.empty()) continue;
    const std::size_t place = note(std::move(cause), input, name, ends);
    first = first.value_or(place);
  }
  return first;
}

std::size_t Triager::note(Sighting sighting, Bytes input, const std::string& name, bool ends) {
  std::optional<std::size_t> known = index_.find(list_.bugs, sighting.fault);
  if (const std::optional<std::size_t> namesake = index_.find(bug_id(sighting.fault.signature));
      !known && namesake && list_.bugs[*namesake].fault.signature.starts_with(kLostSignature)) {
    known = namesake;
  }
  const std::size_t place = known.value_or(list_.bugs.size());
  const bool news = place == list_.bugs.size() || list_.bugs[place].gone;
  if (place == list_.bugs.size()) {
    std::string id = bug_id(sighting.fault.signature);
    while (index_.find(id)) id = bug_id(id);
    list_.bugs.push_back({.id = id, .fault = {}, .first_seen = std::time(nullptr)});
  }
  Bug& bug = list_.bugs[place];
  if (!name.empty()) bug.found_in.insert(name);
  ++unsaved_changes_;
  // An input that has been minimised gives way only to a worse fault, and a slow one to an endless one.
  const bool better =
      std::tuple{rank_of(sighting.fault, sighting.invocation), ends, input.size()} <
      std::tuple{rank_of(bug.fault, bug.invocation), bug.ends, bug.minimised ? 0 : bug.input.size()};
  const bool weaker =
      sighting.fault.kind == kUnreproduced ||
      (is_advisory(sighting.fault, sighting.invocation) && !is_advisory(bug.fault, bug.invocation));
  if (!news && !better && (bug.not_checked.empty() || weaker)) return place;
  bug.input = std::move(input);
  bug.ends = ends;
  bug.is_new |= news;
  bug.gone = bug.minimised = false;
  bug.not_checked.clear();
  bug.reproduced = bug.tries = 0;
  adopt(place, std::move(sighting));
  if (news) on_change_(bug);
  return place;
}

void Triager::adopt(std::size_t place, Sighting sighting) {
  Bug& bug = list_.bugs[place];
  bug.fault = std::move(sighting.fault);
  index_.add(bug, place);
  has_shown_fault_ = true;
  Invocation& invocation = sighting.invocation;
  invocation.detect_leaks = bug.fault.kind == kLeak;
  // Any build with the sanitizer that saw it will do.
  const Sanitizer reporter = reporter_of(bug.fault).value_or(Sanitizer::kAddress);
  if (invocation.through.has(reporter) || (!invocation.through.empty() && reporter == Sanitizer::kUndefined))
    invocation.through = {reporter};
  bug.invocation =
      checker_.laboratory().isolate(invocation, bug.input, bug.fault, limit_for(bug.fault, invocation));
  const bool stopped = was_stopped(bug.fault);
  // One run now, since the campaign may be stopped before the bug is refined.
  try_command(bug, stopped || bug.tries > 0 ? std::nullopt : std::optional{0ns});
  if (stopped && bug.tries == 0) bug.reproduced = bug.tries = 1;  // The sighting has to do.
  list_.save(bug);
  if (!stopped && (bug.tries == 0 || !bug.minimised)) to_refine_.insert(place);
}

Reliability Triager::try_command(Bug& bug, std::optional<std::chrono::nanoseconds> budget) {
  Laboratory& laboratory = checker_.laboratory();
  std::error_code error;
  const fs::path hidden = list_.folder / ".state";
  Reliability result;
  if (budget) {
    result = measure_reliability(bug, laboratory, fs::is_directory(hidden, error) ? hidden : list_.folder,
                                 limit_for(bug.fault, bug.invocation), *budget,
                                 [this] { return checker_.keep_going(); });
  }
  if (result.tries > 0) bug.invocation.needs = result.needs;
  bug.command =
      laboratory.command(bug.invocation, list_.folder_of(bug) / "input", options_of(bug.input), bug.fault);
  return result;
}

void Triager::refine_next(std::chrono::nanoseconds budget) {
  const std::size_t place = *to_refine_.begin();
  Bug& bug = list_.bugs[place];
  Laboratory& laboratory = checker_.laboratory();
  // Runs of a program that has been replaced would be counted against the bug.
  if (bug.fault.kind != kUnreproduced &&
      laboratory.program(bug.invocation).likeness().hash != bug.invocation.build.hash) {
    to_refine_.erase(place);
    return;
  }
  if (bug.fault.kind != kUnreproduced && !was_stopped(bug.fault) && !bug.minimised) {
    shrink(bug, laboratory, limit_for(bug.fault, bug.invocation),
           [&, end = Clock::now() + budget] { return Clock::now() < end && checker_.keep_going(); });
  }
  index_.add(bug, place);

  const Reliability reliability = try_command(bug, std::min<Clock::duration>(budget / 4, 1s));
  bug.reproduced = reliability.shown;
  bug.tries = reliability.tries;
  if (checker_.keep_going()) to_refine_.erase(place);
  if (beside_campaign_ && !bug.minimised && bug.fault.kind != kUnreproduced) to_refine_alone_.insert(bug.id);
  list_.save(bug);
  changed();
}

/// The larger the list, the more changes each save is for, so that all saves together stay linear. Each bug's
/// own folder is always up to date.
void Triager::changed() {
  if (++unsaved_changes_ > 2 * (list_.bugs.size() + added_.size())) save();
}

void Triager::save() {
  list_.unexamined = {};
  for (const Work work : {Work::kGroup, Work::kGlance, Work::kWait}) {
    for (const Suspect& suspect : queue(work)) list_.unexamined.count(suspect.record);
  }
  for (const Suspect& suspect : to_group_alone_) list_.unexamined.count(suspect.record);
  list_.unexamined.hangs += left(Work::kWaitAgain);
  if (usual().checking.named.has(Sanitizer::kLeak)) list_.unexamined.entries += left(Work::kLeakCheck);
  list_.save();
  unsaved_changes_ = 0;
}

}  // namespace beagle
