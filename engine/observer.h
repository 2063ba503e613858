#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>

#include "base/text.h"
#include "engine/statistics.h"

namespace beagle {

enum class FindingKind {
  kCrash,             ///< Crashes a fresh process.
  kHang,              ///< Exceeds the hang limit in a fresh process.
  kOutOfMemory,       ///< Exceeds the limit on resident memory in a fresh process.
  kSequenceCrash,     ///< Crashes only after other inputs, which are saved with it.
  kUnconfirmedCrash,  ///< Crashed once, and nothing that was tried repeats it.
};

/// What an observer may use while no input is running.
struct Interlude {
  const Executor& executor;
  const SeenCoverage& seen;
  /// Long work must call this often, which keeps the screen and the reports going, and end when it says no.
  std::function<bool()> keep_going;
};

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
  /// The campaign has locked `folder`, and has run nothing yet.
  virtual void opened(const std::filesystem::path& /*folder*/) {}
  /// A seed or an earlier queue entry crashes a fresh process, and is left out. `bytes` is what was run.
  virtual void crashing_seed(const std::filesystem::path& /*path*/, ByteView /*bytes*/) {}
  /// Before fuzzing begins: `done` of `total` seeds and earlier queue entries have been tried.
  virtual void loading(std::size_t /*done*/, std::size_t /*total*/) {}
  /// When fuzzing begins, and then about five times a second.
  virtual void progress(const Statistics& /*statistics*/) {}
  /// `path` has just been saved.
  virtual void finding(FindingKind /*kind*/, const std::filesystem::path& /*path*/) {}
  /// A crash that is not saved, because earlier ones had its coverage. It has not been confirmed.
  virtual void passed_over(ByteView /*input*/, const RunResult& /*crash*/) {}
  /// After each visit to a queue entry. The observer may take its time, and run the target by its own means.
  virtual void between_visits(const Interlude& /*campaign*/) {}

  /// Asked after every batch and at least every 100 ms, so both should only read a flag.
  [[nodiscard]] virtual bool stop_requested() { return false; }
  /// True, once per request, to leave the current queue entry (SIGUSR1).
  [[nodiscard]] virtual bool take_skip_request() { return false; }
};

}  // namespace beagle
