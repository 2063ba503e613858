#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/bugs/crash_sieve.h"
#include "engine/bugs/triager.h"
#include "engine/job.h"
#include "engine/time_share.h"

namespace beagle {

/// Turns a campaign's findings into bugs, in a share of its time. It draws no random number and counts no
/// run, so the campaign makes the same choices as without it.
class CampaignTriage : public BugKeeper {
 public:
  /// Gives the folders, as they are by then, whose findings belong in the list.
  using Instances = std::function<std::vector<std::filesystem::path>()>;

  /// Both must outlive it.
  CampaignTriage(const JobOptions& options, CampaignObserver& observer);

  /// Comes before the campaign's first run. `home` is the folder of the list, which the caller has locked.
  void open(const std::filesystem::path& home, Instances instances);
  void opened(const std::filesystem::path& folder) override {
    open(folder, [folder] { return std::vector{folder}; });
  }
  void seed_crashed(const std::filesystem::path& path, ByteView bytes) override;
  void finding_saved(const std::filesystem::path& path) override;
  void crash_passed_over(ByteView input, const RunResult& crash) override;
  void builds_changed(const CheckingBuilds& builds) override;
  void take_time(const std::function<bool()>& keep_going) override;

  [[nodiscard]] std::size_t crashing_seeds() const { return crashing_seeds_; }
  /// Does what is left, within limits, once the campaign's copy of the target has ended. Gives nothing if it
  /// is not enabled. `last` is the campaign's.
  [[nodiscard]] std::optional<BugList> finish(const Status& last,
                                              const std::function<bool()>& stop_requested);

 private:
  using Clock = std::chrono::steady_clock;
  using Work = Triager::Work;

  void add_saved_findings(bool with_timeouts);
  void add_queue();
  void make_sure_of_input();
  void make_sure_of_named_sanitizers(const Status& last);
  [[nodiscard]] bool can_run_beside_campaign();
  void pass_on_builds();
  void sift();
  void save();
  /// Gives an input that has no file one, for a later triage to find.
  std::filesystem::path keep(const char* kind, ByteView input) const;
  void keep_unsifted();

  const JobOptions& options_;
  CampaignObserver& observer_;
  std::filesystem::path home_;
  Instances instances_;
  bool detect_leaks_ = false;
  std::size_t crashing_seeds_ = 0;
  std::function<bool()> keep_going_ = [] { return true; };
  std::optional<Triager> triager_;
  CrashSieve sieve_;
  /// Seeds that crashed, and their kept copies.
  std::vector<std::pair<std::filesystem::path, std::filesystem::path>> seeds_;
  std::size_t kept_crashes_ = 0;
  std::size_t lost_crashes_ = 0;
  /// Minimising has what grouping leaves.
  TimeShare grouping_;
  TimeShare waiting_;
  TimeShare leak_checking_;
  TimeShare saving_;
  CheckingBuilds builds_;
  /// The triager has not heard of them yet; they may come in the middle of its step.
  bool builds_are_news_ = false;
  /// Until then, crashes wait for the build that explains them.
  Clock::time_point patience_ends_{};
  /// From then on, grouping and minimising may take all the time.
  Clock::time_point catching_up_ = Clock::time_point::max();
  Clock::time_point next_queue_scan_{};
  enum class Beside { kUntried, kFails, kWorks } beside_ = Beside::kUntried;
};

}  // namespace beagle
