#include "engine/checking/build_at_work.h"

#include <algorithm>

#include "base/hash.h"
#include "base/process.h"
#include "base/text.h"
#include "engine/execution/sanitizers/sanitized_build.h"

namespace beagle {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kCheck = "check";
/// A sanitizer makes a program three to five times slower.
constexpr int kSlowdown = 5;
/// A turn takes this part of a piece's time. Shorter ones would mostly refill the processor's caches.
constexpr std::size_t kTurnsPerPiece = 8;
/// Sites that a fresh process lacks so often are kept all the same, as those of a race.
constexpr int kMostDoubts = 3;
/// Looking at a crash takes a process, so among crashes that keep repeating only one in so many is looked at.
constexpr std::uint64_t kCrashesPerLook = 16;

std::uint64_t hash_of_top(std::span<const StackFrame> stack) {
  constexpr std::size_t kTopFrames = 4;
  std::uint64_t hash = kFnvStart;
  for (const StackFrame& frame : stack.first(std::min(stack.size(), kTopFrames)))
    hash = fnv1a(as_bytes(frame.library), hash + frame.address);
  return hash;
}

}  // namespace

BuildAtWork::BuildAtWork(std::string name, Sanitizers sanitizers, const TargetOptions& target,
                         Evaluator& main, Shortlist shortlist)
    : name_{std::move(name)},
      sanitizers_{sanitizers},
      program_{target.command.front()},
      recovers_{SanitizedBuild::of(require_program(program_)).recovers},
      main_{main},
      evaluator_{main.add_checking_build(target, kSlowdown * main.timeout())},
      shortlist_{std::move(shortlist)} {
  evaluator_.seen().ignore_features();
}

bool BuildAtWork::recall(ByteView input) {
  batch_.clear();
  batch_.add(input);
  evaluator_.replay(batch_, Detail::kNovelty);
  if (batch_.results().empty()) return false;
  const RunResult& result = batch_.results()[0];
  crashes_since_new_ = 0;
  const bool new_site = recovers_ && sites_.is_new(result.trace);
  if (new_site) sites_.add(result.trace);
  return is_new(input, result) || new_site;
}

std::size_t BuildAtWork::take_turn(Corpus& corpus, const Keep& keep) {
  const std::size_t count = std::max<std::size_t>(evaluator_.runs_per_piece() / kTurnsPerPiece, 1);
  batch_.clear();
  entries_.clear();
  for (; !has_urgent_runs() && next_entry_ < corpus.size() && batch_.size() < count && !batch_.full();
       ++next_entry_) {
    if (!corpus[next_entry_].usable()) continue;
    batch_.add(main_.as_run(corpus[next_entry_].test()));
    entries_.push_back(next_entry_);
  }
  shortlist_.take(count - batch_.size(), batch_);
  evaluator_.advance(batch_, Detail::kNovelty, kCheck);
  const std::span<const RunResult> results = batch_.results();
  if (results.size() < entries_.size()) next_entry_ = entries_[results.size()];

  std::size_t ended = 0;
  for (std::size_t i = 0; i < results.size(); ++i) {
    ended += results[i].outcome <= Outcome::kCrash;
    crashes_ += results[i].outcome == Outcome::kCrash;
    if (is_new(batch_.input(i), results[i])) keep(batch_.input(i));
  }
  runs_ += results.size();
  timeouts_ += results.size() - ended;
  return ended;
}

bool BuildAtWork::is_new(ByteView input, const RunResult& result) {
  if (!recovers_) {
    // Only so that its runs come without traces.
    if (result.novel) evaluator_.seen().add(result.trace);
    return result.outcome == Outcome::kCrash && is_new_crash(input, result);
  }
  if (!sites_.is_new(result.trace)) {
    return result.outcome == Outcome::kCrash && !FaultSites::has_bad_access(result.trace) &&
           is_new_crash(input, result);
  }
  const std::optional<RunResult> fresh = evaluator_.confirm(input, result);
  const bool confirmed = !fresh || sites_.is_new(fresh->trace);
  if (!confirmed && ++doubts_[result.path_hash] < kMostDoubts) return false;
  sites_.add(fresh && confirmed ? fresh->trace : result.trace);
  return true;
}

bool BuildAtWork::is_new_crash(ByteView input, const RunResult& crash) {
  const bool traced = !recovers_ && !crash.trace.empty();
  const bool new_path = traced && crash_paths_.is_new(crash.trace);
  if (traced) crash_paths_.add(crash.trace);
  if (++crashes_since_new_ > kCrashesPerLook && crashes_since_new_ % kCrashesPerLook != 0 && !new_path)
    return false;

  bool news = new_path;
  if (const std::vector<StackFrame> stack = evaluator_.crash_stack(input); !stack.empty()) {
    news |= crash_stacks_.insert(hash_of_top(stack)).second;
  } else if (const std::optional<RawCounts> in_main =
                 traced ? std::nullopt : main_.raw_counts_as_run(input)) {
    news = crash_paths_.is_new(in_main->result.trace);
    crash_paths_.add(in_main->result.trace);
  }
  if (news) crashes_since_new_ = 0;
  return news;
}

std::optional<std::string> BuildAtWork::complaint() {
  constexpr std::uint64_t kTellingRuns = 50;
  if (has_complained_ || runs_ < kTellingRuns || 10 * (crashes_ + timeouts_) < 9 * runs_) return std::nullopt;
  has_complained_ = true;
  return "Nearly every run of the checking build " + quote(program_) +
         (crashes_ > timeouts_
              ? " ends at a fault, so the code behind that is not checked. Fix or suppress it."
              : " times out, so little is checked. Raise -t.");
}

}  // namespace beagle
