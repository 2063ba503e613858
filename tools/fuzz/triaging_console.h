#pragma once

#include <optional>

#include "engine/triage/campaign_triage.h"
#include "tools/fuzz/advice.h"
#include "tools/fuzz/console.h"
#include "tools/fuzz/options.h"

namespace beagle {

/// A console that also gives advice, and passes the campaign's findings on to a CampaignTriage.
class TriagingConsole : public Console {
 public:
  explicit TriagingConsole(const FuzzOptions& options);

  void opened(const std::filesystem::path& folder) override;
  void crashing_seed(const std::filesystem::path& path, ByteView bytes) override;
  void finding(FindingKind kind, const std::filesystem::path& path) override;
  void passed_over(ByteView input, const RunResult& crash) override;
  void between_visits(const Interlude& campaign) override;

  /// opened() and between_visits(), for campaigns that run in other processes.
  void open(const std::filesystem::path& home, std::function<std::vector<std::filesystem::path>()> instances);
  void triage(const std::function<bool()>& keep_going);

  /// Gives nothing if there was no triage.
  [[nodiscard]] std::optional<BugList> finish();
  [[nodiscard]] std::size_t crashing_seeds() const { return crashing_seeds_; }

 private:
  const FuzzOptions& options_;
  std::filesystem::path program_;
  StabilityAdviser adviser_;
  std::optional<CampaignTriage> triage_;
  std::size_t crashing_seeds_ = 0;
};

}  // namespace beagle
