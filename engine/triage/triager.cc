#include "engine/triage/triager.h"

#include <sys/stat.h>

#include <algorithm>
#include <ctime>

#include "base/coprocess.h"
#include "base/error.h"
#include "base/text.h"
#include "base/text_file.h"
#include "engine/triage/minimise.h"
#include "engine/triage/replay_command.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Record = Suspect::Record;

constexpr std::string_view kUnreproduced = "unreproduced-crash";
constexpr std::size_t kLargestInput = 64U << 20;
/// A crash may take this many hang limits: it starts a whole process, and a sanitizer's report is slow.
constexpr int kCrashPatience = 5;
/// The part of the hang limit after which a known hang is sampled.
constexpr int kShortLook = 5;
constexpr int kTriesForFlaky = 10;
constexpr std::uint32_t kReliabilityRuns = 10;

Fault unreproduced_fault() {
  return {.kind = std::string{kUnreproduced},
          .signature = std::string{kUnreproduced},
          .missing =
              "These inputs crashed under the fuzzer but not when replayed alone, so there is no stack. The "
              "crash may need earlier inputs (see sequences/), or depend on timing or the layout of memory."};
}

/// The run did not end by itself, so each replay costs the hang limit, or gigabytes.
bool was_stopped(const Fault& fault) {
  return fault.kind == kHang || (fault.kind == kOutOfMemory && fault.signal == 0);
}

bool rebuilt_since(const std::string& program, std::int64_t time) {
  struct stat status {};
  return ::stat(find_program(program).value_or(program).c_str(), &status) == 0 && status.st_mtime > time;
}

}  // namespace

Triager::Triager(const fs::path& folder, TriageOptions options)
    : options_{std::move(options)}, list_{BugList::load_if_sound(folder)} {
  std::error_code error;
  list_.target = options_.target;
  list_.directory = fs::current_path(error);
  // Deleting a bug's folder makes it as if never seen.
  std::erase_if(list_.bugs,
                [&](const Bug& bug) { return !fs::exists(list_.folder_of(bug) / "input", error); });
  for (const Bug& bug : list_.bugs) {
    to_recheck_.push_back(to_recheck_.size());
    added_.insert(bug.found_in.begin(), bug.found_in.end());
  }
}

std::string Triager::name_of(const fs::path& path) const {
  const fs::path whole = fs::absolute(path).lexically_normal();
  const fs::path inside = whole.lexically_relative(fs::absolute(list_.folder).lexically_normal());
  return printable((inside.empty() || *inside.begin() == ".." ? whole : inside).native());
}

void Triager::add(Suspect suspect) {
  const std::string name = name_of(suspect.path);
  added_.insert(name);
  if (!waiting_.insert(name).second) return;
  (suspect.record == Record::kHung ? hangs_ : suspects_).push_back(std::move(suspect));
}

void Triager::add_if_new(Suspect suspect) {
  if (!added_.contains(name_of(suspect.path))) add(std::move(suspect));
}

Examiner& Triager::examiner(bool sanitised_build) {
  std::optional<Examiner>& examiner = sanitised_build ? sanitised_examiner_ : own_examiner_;
  if (examiner) return *examiner;
  TargetOptions target = options_.target;
  if (sanitised_build) {
    target.command.front() = options_.sanitised_program.value_or("");
    target.emulated = false;
    target.memory_limit.reset();  // No sanitizer starts under one.
  }
  return examiner.emplace(target, ExaminerOptions{options_.detect_leaks, options_.keep_going});
}

std::chrono::milliseconds Triager::limit_for(const Fault& fault) const {
  return options_.hang_limit * (fault.kind == kHang ? 1 : kCrashPatience);
}

std::optional<Triager::Sighting> Triager::look(ByteView input, std::chrono::milliseconds limit, int tries) {
  for (; tries > 0 && options_.keep_going(); --tries) {
    for (const bool sanitised : {true, false}) {
      if (sanitised && !options_.sanitised_program) continue;
      if (std::optional<Fault> fault = examiner(sanitised).examine(input, limit).fault) {
        return Sighting{std::move(*fault), sanitised};
      }
    }
  }
  return std::nullopt;
}

std::optional<Triager::Sighting> Triager::look(ByteView input, Record record) {
  if (record == Record::kHung) {
    std::optional<Sighting> sighting = look(input, options_.hang_limit / kShortLook, 1);
    return !sighting || find(sighting->fault) != nullptr ? sighting : look(input, options_.hang_limit, 1);
  }
  if (record == Record::kSwollen) {
    std::optional<Sighting> sighting = look(input, options_.hang_limit, 1);
    if (!sighting || sighting->fault.kind != kHang) return sighting;
  }
  const auto limit = options_.hang_limit * kCrashPatience;
  if (record != Record::kCrashed) return look(input, limit, 1);
  return look(input, limit, kTriesForFlaky).value_or(Sighting{unreproduced_fault()});
}

Bug* Triager::find(const Fault& fault) {
  const auto bug =
      std::ranges::find_if(list_.bugs, [&](const Bug& known) { return same_bug(known.fault, fault); });
  return bug == list_.bugs.end() ? nullptr : &*bug;
}

void Triager::group_next() {
  if (!to_recheck_.empty()) {
    if (recheck(list_.bugs[to_recheck_.front()])) to_recheck_.pop_front();
  } else if (std::deque<Suspect>& queue = suspects_.empty() ? hangs_ : suspects_; group(queue.front())) {
    waiting_.erase(name_of(queue.front().path));
    queue.pop_front();
  }
}

bool Triager::recheck(Bug& bug) {
  const bool hidden =
      (bug.fault.kind == kLeak && !options_.detect_leaks) ||
      (bug.sanitised_build && !options_.sanitised_program) ||
      (bug.fault.kind == kUnreproduced && !rebuilt_since(options_.target.command.front(), bug.first_seen));
  if (hidden) return true;
  const int tries = bug.reproduced < bug.tries ? 3 * kTriesForFlaky : 1;
  const auto shows_bug = [&](const std::optional<Sighting>& seen) {
    return seen && (same_bug(bug.fault, seen->fault) || same_bug_moved(bug.fault, seen->fault));
  };
  std::optional<Sighting> sighting = look(bug.input, limit_for(bug.fault), tries);
  if (sighting && sighting->sanitised_build && !shows_bug(sighting)) {
    // A sanitizer may stop the program earlier, and elsewhere. That is no fix.
    if (std::optional<Fault> own = examiner(false).examine(bug.input, limit_for(bug.fault)).fault)
      sighting = {*own};
  }
  if (!options_.keep_going()) return false;

  const bool was_gone = std::exchange(bug.gone, !shows_bug(sighting));
  if (sighting && !bug.gone) {
    adopt(bug, std::move(*sighting));
  } else if (!was_gone) {
    // A fix may cover the smallest input and not the others.
    const Record record = bug.fault.kind == kHang ? Record::kHung : Record::kNone;
    for (const std::string& name : bug.found_in) add({list_.folder / name, record});
    list_.save(bug);
  }
  if (bug.gone != was_gone) options_.on_change(bug);
  return true;
}

bool Triager::group(const Suspect& suspect) {
  Bytes input;
  try {
    input = suspect.bytes ? *suspect.bytes : read_small_file(suspect.path, kLargestInput);
  } catch (const UserError&) {
    return true;  // It has been deleted, or is no input.
  }
  std::optional<Sighting> sighting = look(input, suspect.record);
  if (!options_.keep_going()) return false;
  if (sighting) {
    note(std::move(*sighting), std::move(input), name_of(suspect.path));
  } else {
    ++harmless_;
  }
  return true;
}

std::optional<std::string> Triager::group_unsaved(const Bytes& input) {
  std::optional<Sighting> sighting = look(input, Record::kNone);
  return sighting ? std::optional{note(std::move(*sighting), input, "").id} : std::nullopt;
}

const Bug& Triager::note(Sighting sighting, Bytes input, const std::string& name) {
  Bug* bug = find(sighting.fault);
  const bool news = bug == nullptr || bug->gone;
  if (bug == nullptr) {
    std::string id = bug_id(sighting.fault.signature);
    while (std::ranges::count(list_.bugs, id, &Bug::id) > 0) id = bug_id(id);
    bug = &list_.bugs.emplace_back(Bug{.id = id, .fault = {}, .first_seen = std::time(nullptr)});
  }
  if (!name.empty()) bug->found_in.insert(name);
  const auto rank = [](const Fault& fault, const Bytes& bytes) {
    return std::pair{fault.effect, bytes.size()};
  };
  // An input that has been minimised gives way only to a worse fault.
  if (!news && bug->minimised && sighting.fault.effect >= bug->fault.effect) return *bug;
  if (!news && rank(sighting.fault, input) >= rank(bug->fault, bug->input)) return *bug;
  bug->input = std::move(input);
  bug->gone = bug->minimised = false;
  bug->reproduced = bug->tries = 0;
  adopt(*bug, std::move(sighting));
  if (news) {
    save();
    options_.on_change(*bug);
  }
  return *bug;
}

void Triager::adopt(Bug& bug, Sighting sighting) {
  bug.fault = std::move(sighting.fault);
  bug.sanitised_build = sighting.sanitised_build;
  const fs::path input = fs::absolute(list_.folder_of(bug) / "input").lexically_normal();
  const fs::path nearby = input.lexically_relative(list_.directory);
  const bool below = !nearby.empty() && *nearby.begin() != ".." && !nearby.native().starts_with('-');
  bug.command = "cd " + pasteable(list_.directory.native()) + " && " +
                replay_command(examiner(bug.sanitised_build).target(), below ? nearby : input);
  const bool stopped = was_stopped(bug.fault);
  if (stopped && bug.tries == 0) bug.reproduced = bug.tries = 1;  // The sighting has to do.
  list_.save(bug);
  if (!stopped && (bug.tries == 0 || !bug.minimised)) {
    to_refine_.insert(static_cast<std::size_t>(&bug - list_.bugs.data()));
  }
}

void Triager::shrink(Bug& bug, Clock::time_point deadline) {
  Examiner& judge = examiner(bug.sanitised_build);
  const Clock::time_point start = Clock::now();
  static_cast<void>(judge.examine(bug.input, limit_for(bug.fault)));
  // Some of the smaller inputs will hang.
  const auto limit = std::chrono::ceil<std::chrono::milliseconds>(50ms + 3 * (Clock::now() - start));
  const auto keeps = [&](ByteView candidate) {
    std::optional<Fault> fault = judge.examine(candidate, limit).fault;
    if (!fault || !same_fault(*fault, bug.fault)) return false;
    bug.fault = std::move(*fault);
    return true;
  };
  const auto in_time = [&] { return Clock::now() < deadline && options_.keep_going(); };
  bug.input = minimise(bug.input, keeps, in_time);
  bug.minimised = in_time();
}

void Triager::refine_next(std::chrono::nanoseconds budget) {
  Bug& bug = list_.bugs[*to_refine_.begin()];
  if (bug.fault.kind != kUnreproduced && !was_stopped(bug.fault) && !bug.minimised)
    shrink(bug, Clock::now() + budget);

  const Clock::time_point deadline = Clock::now() + std::min<Clock::duration>(budget / 4, 1s);
  bug.reproduced = bug.tries = 0;
  do {
    const std::optional<Fault> fault =
        examiner(bug.sanitised_build).examine(bug.input, limit_for(bug.fault)).fault;
    if (!options_.keep_going()) break;
    ++bug.tries;
    bug.reproduced += fault && same_bug(*fault, bug.fault);
  } while (bug.tries < kReliabilityRuns && Clock::now() < deadline);
  if (options_.keep_going()) to_refine_.erase(to_refine_.begin());
  list_.save(bug);
  save();
}

void Triager::save() {
  list_.unexamined_crashes = static_cast<std::size_t>(std::ranges::count_if(
      suspects_, [](const Suspect& suspect) { return suspect.path.parent_path().filename() != "queue"; }));
  list_.unexamined_hangs = hangs_.size();
  list_.save();
}

}  // namespace beagle
