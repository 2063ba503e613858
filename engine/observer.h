#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

#include "engine/statistics.h"

namespace beagle {

enum class FindingKind {
  kCrash,             ///< Crashes a fresh process.
  kHang,              ///< Exceeds the hang limit in a fresh process.
  kOutOfMemory,       ///< Exceeds the limit on resident memory in a fresh process.
  kSequenceCrash,     ///< Crashes only after other inputs, which are saved with it.
  kUnconfirmedCrash,  ///< Crashed once, and nothing that was tried repeats it.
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
  /// Before fuzzing begins: `done` of `total` seeds and earlier queue entries have been tried.
  virtual void loading(std::size_t /*done*/, std::size_t /*total*/) {}
  /// When fuzzing begins, and then about five times a second.
  virtual void progress(const Statistics& /*statistics*/) {}
  /// `path` has just been saved.
  virtual void finding(FindingKind /*kind*/, const std::filesystem::path& /*path*/) {}

  /// Asked after every batch and at least every 100 ms, so both should only read a flag.
  [[nodiscard]] virtual bool stop_requested() { return false; }
  /// True, once per request, to leave the current queue entry (SIGUSR1).
  [[nodiscard]] virtual bool take_skip_request() { return false; }
};

}  // namespace beagle
