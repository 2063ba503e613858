#include "engine/findings/findings.h"

#include <algorithm>
#include <bit>
#include <ctime>

#include "base/files.h"
#include "base/text.h"
#include "engine/storage/test_files.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;

constexpr std::uint32_t kMaxCrashes = 5000;
constexpr std::uint32_t kMaxHangs = 500;
/// With more than this waiting, fuzzing makes way for them.
constexpr std::size_t kMostWaiting = 1000;
/// Of the timeouts that look like one that was only slow.
constexpr std::size_t kSampleSize = 32;
/// After the campaign, in hang limits.
constexpr int kClosingTime = 5;
/// Confirming a hang takes a second, in which a fast target could have run a million times.
constexpr int kCampaignTimePerTimeoutTime = 20;
constexpr std::string_view kSequenceLabel = ",label:sequence";

}  // namespace

Findings::Findings(Evaluator& evaluator, Archive& archive, const CampaignOptions& options,
                   const Tuning& tuning, CampaignObserver& observer, BugKeeper& bugs)
    : evaluator_{evaluator},
      archive_{archive},
      options_{options},
      tuning_{tuning},
      observer_{observer},
      bugs_{bugs},
      crashes_{Shelf::kCrashes, kMaxCrashes},
      hangs_{Shelf::kHangs, kMaxHangs},
      unconfirmed_{Shelf::kUnconfirmed, kMaxCrashes},
      waiting_{archive.folder()},
      confirming_timeouts_{kCampaignTimePerTimeoutTime, std::chrono::hours{1}, TimeShare::Clock::now()} {}

bool Findings::wanted(const Kind& kind, Trace trace) const {
  // Without coverage there is no telling two findings apart.
  return kind.count < kind.limit && (!options_.target.instrumented || kind.history.is_new(trace));
}

void Findings::count(const RunResult& result) {
  ++(result.outcome == Outcome::kCrash ? total_crashes_ : total_timeouts_);
}

bool Findings::record_fresh(const Candidate& candidate) {
  if (candidate.result.outcome == Outcome::kOk) return false;
  count(candidate.result);
  return record_confirmed(candidate);
}

bool Findings::judge(const Candidate& candidate, std::size_t index) {
  count(candidate.result);
  return candidate.result.outcome == Outcome::kCrash ? judge_crash(candidate, index)
                                                     : judge_timeout(candidate);
}

/// A run that was cut short has shown only the start of its path. One that looks like a slow input may be
/// endless, and one that looks like a hang may crash later, so samples of both are confirmed too.
bool Findings::judge_timeout(const Candidate& candidate) {
  const Trace trace = candidate.result.trace;
  const bool is_new = !options_.target.instrumented || timeouts_.is_new(trace);
  const bool sampled = hangs_.history.is_new(trace)
                           ? waiting_.not_urgent() < kSampleSize
                           : std::has_single_bit(++repeated_hangs_) && may_confirm_timeout();
  if (!is_new && !sampled) return false;
  timeouts_.add(trace);
  waiting_.push(evaluator_.as_run(candidate.input), candidate.origin, candidate.run, is_new);
  return confirm_timeouts();
}

bool Findings::judge_crash(const Candidate& candidate, std::size_t index) {
  const ByteView bytes = evaluator_.as_run(candidate.input);
  if (!wanted(crashes_, candidate.result.trace)) {
    bugs_.crash_passed_over(bytes, candidate.result);
    return false;
  }
  const std::optional<RunResult> fresh = evaluator_.confirm(bytes, candidate.result);
  if (!fresh || fresh->outcome != Outcome::kCrash) {
    keep_unconfirmed({bytes, candidate.result, candidate.origin, candidate.run}, index);
    return false;
  }
  const bool saved = record_confirmed({bytes, *fresh, candidate.origin, candidate.run});
  // A used process may take another path to the crash than a fresh one, and would seem new every time.
  crashes_.history.add(candidate.result.trace);
  return saved;
}

void Findings::keep_unconfirmed(const Candidate& candidate, std::size_t index) {
  if (!wanted(unconfirmed_, candidate.result.trace)) return;
  const std::vector<Bytes> sequence = evaluator_.crash_sequence(index);
  if (sequence.empty()) return store(unconfirmed_, FindingKind::kUnconfirmedCrash, candidate);
  archive_.folder().save_sequence(id_field(unconfirmed_.next_id), sequence);
  store(unconfirmed_, FindingKind::kSequenceCrash, candidate);
}

bool Findings::record_confirmed(const Candidate& candidate) {
  const bool crash = candidate.result.outcome == Outcome::kCrash;
  Kind& kind = crash ? crashes_ : hangs_;
  if (!wanted(kind, candidate.result.trace)) {
    if (crash) bugs_.crash_passed_over(candidate.input, candidate.result);
    return false;
  }
  const bool swollen = candidate.result.outcome == Outcome::kOutOfMemory;
  store(kind,
        crash     ? FindingKind::kCrash
        : swollen ? FindingKind::kOutOfMemory
                  : FindingKind::kHang,
        candidate);
  if (crash && options_.stop_at_first_crash) evaluator_.stop(StopReason::kFirstCrash);
  return crash;
}

bool Findings::may_confirm_timeout() const {
  return !tuning_.ration_timeouts || confirming_timeouts_.allows();
}

std::optional<bool> Findings::confirm_next_timeout() {
  const TimeoutQueue::Timeout& timeout = waiting_.front();
  bool crashed = false;
  // The user may have deleted or replaced it.
  if (std::error_code error; fs::file_size(timeout.path, error) <= wire::kMaxInputSize) {
    const Bytes bytes = read_test(timeout.path);
    const TimeShare::Clock::time_point start = TimeShare::Clock::now();
    const std::optional<RunResult> fresh =
        evaluator_.confirm(bytes, {.outcome = Outcome::kTimeout, .trace = {}});
    confirming_timeouts_.charge(start);
    if (!fresh) return std::nullopt;
    total_crashes_ += fresh->outcome == Outcome::kCrash;
    if (fresh->outcome != Outcome::kOk)
      crashed = record_confirmed({bytes, *fresh, timeout.origin, timeout.run});
  }
  waiting_.pop();
  return crashed;
}

bool Findings::confirm_timeouts() {
  bool crashed = false;
  while (waiting_.size() > (may_confirm_timeout() ? 0 : kMostWaiting)) {
    const std::optional<bool> saved_crash = confirm_next_timeout();
    if (!saved_crash) break;
    crashed |= *saved_crash;
  }
  return crashed;
}

void Findings::confirm_last_timeouts() {
  evaluator_.allow_closing_time(options_.awaits_hangs ? std::chrono::seconds{1}
                                                      : kClosingTime * evaluator_.hang_timeout());
  while (waiting_.size() > 0 && confirm_next_timeout().has_value()) {
  }
}

void Findings::store(Kind& kind, FindingKind label, const Candidate& candidate) {
  std::string fields = origin_fields(candidate.origin);
  // Tools that merge instances tell crashes apart by name.
  if (kind.shelf == Shelf::kCrashes && options_.sync.with_peers)
    fields += ",execs:" + std::to_string(candidate.run);
  if (label == FindingKind::kOutOfMemory) fields += ",label:out-of-memory";
  if (kind.shelf != Shelf::kHangs) fields.insert(0, format("sig:%02u,", unsigned{candidate.result.signal}));
  if (label == FindingKind::kSequenceCrash) fields += kSequenceLabel;
  if (label == FindingKind::kUnconfirmedCrash) fields += ",label:unconfirmed";
  const fs::path path = archive_.add(
      {kind.shelf, kind.next_id, fields, candidate.input, candidate.origin.operation, candidate.run});

  ++kind.next_id;
  ++kind.count;
  kind.history.add(candidate.result.trace);
  if (label == FindingKind::kSequenceCrash) ++sequences_;
  kind.last = std::time(nullptr);
  if (label == FindingKind::kCrash) run_of_last_crash_ = evaluator_.runs();
  observer_.finding(label, path);
  bugs_.finding_saved(path);
  if (kind.count == kind.limit) {
    observer_.warning(format("%s has reached its limit of %u files; no more will be saved there.",
                             quote(path.parent_path().native()).c_str(), kind.limit));
  }
}

void Findings::describe(Status& status) const {
  status.total_crashes = total_crashes_;
  status.total_timeouts = total_timeouts_;
  status.saved_crashes = crashes_.count;
  status.saved_hangs = hangs_.count;
  status.unconfirmed_crashes = unconfirmed_.count;
  status.sequence_crashes = sequences_;
  status.waiting_timeouts = static_cast<std::uint32_t>(waiting_.size());
  status.last_crash = crashes_.last;
  status.last_hang = hangs_.last;
  status.runs_since_crash = evaluator_.runs() - run_of_last_crash_;
}

void Findings::resume(const Status& earlier) {
  total_crashes_ = earlier.total_crashes;
  total_timeouts_ = earlier.total_timeouts;
  run_of_last_crash_ = earlier.runs - earlier.runs_since_crash;
  crashes_.last = earlier.last_crash;
  hangs_.last = earlier.last_hang;
  for (Kind* kind : {&crashes_, &hangs_, &unconfirmed_}) {
    for (const fs::path& path : archive_.folder().list(kind->shelf)) {
      const std::optional<ParsedName> name = parse_name(path.filename().native());
      if (!name) continue;
      ++kind->count;
      kind->next_id = std::max(kind->next_id, name->id + 1);
      sequences_ += path.native().ends_with(kSequenceLabel);
    }
  }
  waiting_.resume();
  replay_crashes();
}

void Findings::replay_crashes() {
  // Stored coverage would not do: in a rebuilt target it could hide a new crash.
  Batch batch;
  for (const fs::path& path : archive_.folder().list(Shelf::kCrashes)) {
    std::error_code error;
    if (!parse_name(path.filename().native()) || fs::file_size(path, error) > wire::kMaxInputSize) continue;
    batch.clear();
    batch.add(read_test(path));
    evaluator_.replay(batch, Detail::kNovelty);
    if (evaluator_.stopping()) return;
    const RunResult& result = batch.results()[0];
    if (result.outcome == Outcome::kCrash) crashes_.history.add(result.trace);
  }
}

void Findings::save(StateWriter& out) const {
  hangs_.history.save(out);
  unconfirmed_.history.save(out);
}

void Findings::load(StateReader& in) {
  for (Kind* kind : {&hangs_, &unconfirmed_}) {
    kind->history.load(in);
    if (kind->count == 0) kind->history = {};  // The user has cleared the folder.
  }
  timeouts_ = hangs_.history;
}

}  // namespace beagle
