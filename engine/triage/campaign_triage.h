#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/observer.h"
#include "engine/options.h"
#include "engine/time_share.h"
#include "engine/triage/crash_sieve.h"
#include "engine/triage/triager.h"

namespace beagle {

struct CampaignTriageOptions {
  /// The folder of the list, which the caller has locked.
  std::filesystem::path home;
  /// Gives the folders, as they are by then, whose findings belong in the list.
  std::function<std::vector<std::filesystem::path>()> instances;
  /// False only keeps what a later afl-triage needs.
  bool enabled = true;
  bool detect_leaks = false;
  /// An exit status rests on the verdict, so hangs get as much time at the end as crashes.
  bool gated = false;
  std::size_t workers = 1;
  /// A bug is new, has come back or is gone.
  std::function<void(const Bug&)> on_change = [](const Bug&) {};
  std::function<void(const std::string&)> notice = [](const std::string&) {};
};

/// Turns a campaign's findings into bugs, in a share of its time. It draws no random number and counts no
/// run, so the campaign makes the same choices as without it.
class CampaignTriage {
 public:
  /// Comes before the campaign's first run.
  CampaignTriage(const CampaignOptions& campaign, CampaignTriageOptions options);

  void finding_saved(const std::filesystem::path& path);
  /// A crash that is not saved, because earlier ones had its coverage.
  void crash_passed_over(ByteView input, const RunResult& crash);
  /// `bytes` is what was run.
  void seed_crashed(const std::filesystem::path& path, ByteView bytes);

  /// Does what its share of the time allows, while no input is running.
  void take_time(const std::function<bool()>& keep_going);
  /// Does what is left, within limits, once the campaign's copy of the target has ended. Gives nothing if it
  /// is not enabled.
  [[nodiscard]] std::optional<BugList> finish(const std::function<bool()>& stop_requested);

 private:
  using Clock = std::chrono::steady_clock;
  using Work = Triager::Work;

  void add_saved_findings(bool with_timeouts);
  void add_queue();
  [[nodiscard]] bool can_run_beside_campaign();
  void sift();
  void save();
  /// Gives an input that has no file one, for a later triage to find.
  std::filesystem::path keep(const char* kind, ByteView input) const;
  void keep_unsifted();

  CampaignTriageOptions options_;
  std::function<bool()> keep_going_ = [] { return true; };
  std::optional<Triager> triager_;
  CrashSieve sieve_;
  /// Seeds that crashed, and their kept copies.
  std::vector<std::pair<std::filesystem::path, std::filesystem::path>> seeds_;
  std::size_t kept_crashes_ = 0;
  std::size_t lost_crashes_ = 0;
  TimeShare grouping_;
  TimeShare waiting_;
  TimeShare refining_;
  TimeShare saving_;
  Clock::time_point next_queue_scan_{};
  enum class Beside { kUntried, kFails, kWorks } beside_ = Beside::kUntried;
};

}  // namespace beagle
