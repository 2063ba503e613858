#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/checking/checks.h"
#include "engine/clock.h"
#include "engine/parallel/sync.h"
#include "engine/speedometer.h"
#include "engine/stages/stage.h"
#include "engine/storage/reports.h"
#include "engine/storage/seed_files.h"
#include "engine/storage/state_file.h"

namespace beagle {

/// The loop that joins the parts, and the saving and restoring of them all.
class Fuzzer : private Housekeeper {
 public:
  Fuzzer(const CampaignOptions& options, Schedulers& schedulers, CampaignObserver& observer, BugKeeper& bugs,
         Evaluator& evaluator, OutputFolder& folder, Tokens tokens, const CampaignClock& clock,
         std::uint64_t random_seed, const Aim* aim);

  /// Restores `state`, loads the queue and `seeds`, and fuzzes until the evaluator stops.
  Status run(const SavedState& state, std::vector<SeedFile> seeds);

 private:
  void load(const SavedState& state, std::vector<SeedFile> seeds);
  void restore_learning(const SavedState& state);
  void try_empty_input();
  void visit(Entry& entry);
  void count_cycle();
  [[nodiscard]] Status close();
  bool between_batches() override;
  void heartbeat();
  /// Without the rates, which only the speedometer knows.
  [[nodiscard]] Status status() const;
  void checkpoint(const Status& status, bool last);

  const CampaignOptions& options_;
  Schedulers& schedulers_;
  CampaignObserver& observer_;
  BugKeeper& bugs_;
  Evaluator& evaluator_;
  OutputFolder& folder_;
  Tokens tokens_;
  CampaignClock clock_;
  const Tuning tuning_;
  std::uint64_t random_seed_;
  Rng rng_;
  Archive archive_;
  Corpus corpus_;
  Findings findings_;
  Assessor assessor_;
  Visit visit_;
  const std::vector<std::unique_ptr<Stage>> stages_;
  Checks checks_;
  Speedometer speedometer_;
  Reports reports_;
  std::optional<Sync> sync_;

  SeedId current_entry_ = 0;
  /// The stages have heard of the entries before it.
  SeedId next_announced_ = 0;
  std::uint64_t cycle_ = 0, cycles_done_ = 0, cycles_without_finds_ = 0, selections_ = 0, selected_bytes_ = 0;
  std::uint32_t finds_before_cycle_ = 0;
  bool warned_of_instability_ = false, suggested_sandbox_ = false;
  CampaignClock::Duration next_heartbeat_{}, next_checkpoint_{};
};

}  // namespace beagle
