#pragma once

#include <chrono>
#include <optional>

#include "engine/triage/crash_sieve.h"
#include "engine/triage/triager.h"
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

  /// Does what is left, within limits. Gives nothing if there was no triage.
  [[nodiscard]] std::optional<BugList> finish();
  [[nodiscard]] bool saw_crashing_seed() const { return saw_crashing_seed_; }

 private:
  using Clock = std::chrono::steady_clock;

  /// Holds one kind of work to a twentieth of the time, after a first second that is free.
  class Share {
   public:
    [[nodiscard]] bool allows() const { return Clock::now() >= next_; }
    void charge(Clock::time_point start) {
      next_ = std::max(next_, start - kParts * kFree) + kParts * (Clock::now() - start);
    }

   private:
    static constexpr int kParts = 20;
    static constexpr std::chrono::seconds kFree{1};
    Clock::time_point next_{};
  };

  void add_queue();
  void sift();
  void advise_on_stability(const Interlude& campaign);

  const FuzzOptions& options_;
  std::filesystem::path program_;
  std::optional<Triager> triager_;
  std::function<bool()> keep_going_;
  CrashSieve sieve_;
  Share grouping_;
  Share refining_;
  Clock::time_point next_queue_scan_{};
  bool saw_crashing_seed_ = false;
  bool stability_advised_ = false;
};

}  // namespace beagle
