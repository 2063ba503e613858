#pragma once

#include <chrono>
#include <optional>

#include "engine/time_share.h"
#include "engine/triage/crash_sieve.h"
#include "engine/triage/triager.h"
#include "tools/fuzz/advice.h"
#include "tools/fuzz/console.h"
#include "tools/fuzz/options.h"

namespace beagle {

/// A console that also turns the campaign's findings into bugs, between its visits, and gives advice. It
/// draws no random number and counts no run, so the campaign makes the same choices as without it.
class TriagingConsole : public Console {
 public:
  explicit TriagingConsole(const FuzzOptions& options);

  void opened(const std::filesystem::path& folder) override;
  void crashing_seed(const std::filesystem::path& path, ByteView bytes) override;
  void finding(FindingKind kind, const std::filesystem::path& path) override;
  void passed_over(ByteView input, const RunResult& crash) override;
  void between_visits(const Interlude& campaign) override;

  /// Gives the folders, as they are by then, whose findings belong in the list.
  using Instances = std::function<std::vector<std::filesystem::path>()>;
  /// opened() and between_visits(), for campaigns that run in other processes.
  void open(const std::filesystem::path& home, Instances instances);
  void triage(const std::function<bool()>& keep_going);

  /// Does what is left, within limits. Gives nothing if there was no triage.
  [[nodiscard]] std::optional<BugList> finish();
  [[nodiscard]] bool saw_crashing_seed() const { return saw_crashing_seed_; }

 private:
  using Clock = std::chrono::steady_clock;

  void add_queue();
  void sift();
  void add_saved_findings();

  const FuzzOptions& options_;
  std::filesystem::path program_;
  StabilityAdviser adviser_;
  Instances instances_;
  std::optional<Triager> triager_;
  std::function<bool()> keep_going_;
  CrashSieve sieve_;
  TimeShare grouping_;
  TimeShare refining_;
  Clock::time_point next_queue_scan_{};
  bool saw_crashing_seed_ = false;
};

}  // namespace beagle
