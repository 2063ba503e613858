#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>

#include "base/text.h"
#include "engine/checking/options.h"
#include "engine/status.h"

namespace beagle {

enum class FindingKind {
  kCrash,             ///< Crashes a fresh process.
  kHang,              ///< Exceeds the hang limit in a fresh process.
  kOutOfMemory,       ///< Exceeds the limit on resident memory in a fresh process.
  kSequenceCrash,     ///< Crashes only after other inputs, which are saved with it.
  kUnconfirmedCrash,  ///< Crashed once, and nothing that was tried repeats it.
  kChecked,           ///< Only a checking build shows its fault.
};

struct Bug;
struct BugList;
struct Entry;

/// The campaign's line to its user. Every call comes from the thread in run_campaign(). Messages are one
/// line, and safe to print.
class CampaignObserver {
 public:
  virtual ~CampaignObserver() = default;

  /// Something worth knowing, such as "Resuming ...".
  virtual void notice(const std::string& /*message*/) {}
  /// Something that the user may want to correct, such as a skipped seed.
  virtual void warning(const std::string& /*message*/) {}
  /// `folder` holds a campaign, which will go on.
  virtual void resuming(const std::filesystem::path& folder) {
    notice("Resuming the campaign in " + quote(folder.native()) + "; --fresh starts anew.");
  }
  /// Before fuzzing begins: `done` of `total` seeds and earlier queue entries have been tried.
  virtual void loading(std::size_t /*done*/, std::size_t /*total*/) {}
  /// When fuzzing begins, and then about five times a second.
  virtual void progress(const Status& /*status*/) {}
  /// `entry` has joined the queue, or has been made shorter, and its run gave `result`. `runs` are those of
  /// mutants.
  virtual void queued(const Entry& /*entry*/, const RunResult& /*result*/, std::uint64_t /*runs*/) {}
  /// See RunResult::left_unfreed_blocks(). The empty input is never queued.
  virtual void empty_input_left_blocks() {}
  /// `path` has just been saved.
  virtual void finding(FindingKind /*kind*/, const std::filesystem::path& /*path*/) {}
  /// A bug is new, has come back or is gone.
  virtual void bug_changed(const Bug& /*bug*/) {}
  /// At the start, and soon after any change.
  virtual void bugs_listed(const BugList& /*list*/) {}

  /// Asked after every batch and at least every 100 ms, so both should only read a flag.
  [[nodiscard]] virtual bool stop_requested() { return false; }
  /// True, once per request, to leave the current queue entry (SIGUSR1).
  [[nodiscard]] virtual bool take_skip_request() { return false; }
};

/// Whoever makes bugs of what a campaign finds. It has no say in the campaign's choices.
class BugKeeper {
 public:
  virtual ~BugKeeper() = default;

  /// The campaign has locked `folder`, and has run nothing yet.
  virtual void opened(const std::filesystem::path& /*folder*/) {}
  /// A seed or an earlier queue entry crashes a fresh process, and is left out. `bytes` is what was run.
  virtual void seed_crashed(const std::filesystem::path& /*path*/, ByteView /*bytes*/) {}
  /// One exceeds the hang limit, and is left out.
  virtual void seed_hung(ByteView /*bytes*/) {}
  virtual void finding_saved(const std::filesystem::path& /*path*/) {}
  /// A crash that is not saved, because earlier ones had its coverage. It has not been confirmed.
  virtual void crash_passed_over(ByteView /*input*/, const RunResult& /*crash*/) {}
  /// A checking build is ready, or no more are to come.
  virtual void builds_changed(const CheckingBuilds& /*builds*/) {}
  /// Between batches. Long work must call `keep_going` often, which keeps the screen and the reports going,
  /// and end when it says no.
  virtual void take_time(const std::function<bool()>& /*keep_going*/) {}
};

}  // namespace beagle
