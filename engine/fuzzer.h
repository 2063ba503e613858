#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/campaign.h"
#include "engine/speedometer.h"
#include "engine/stages/havoc.h"
#include "engine/stages/input_to_state.h"
#include "engine/storage/reports.h"
#include "engine/storage/seed_files.h"
#include "engine/storage/state_file.h"
#include "engine/sync/sync.h"

namespace beagle {

/// What run_campaign() gets ready before it writes anything, so that a mistake on the command line leaves
/// the output folder as it was.
struct Preparations {
  const CampaignOptions& options;
  Schedulers& schedulers;
  CampaignObserver& observer;
  CampaignClock& clock;
  Statistics& statistics;
  SeenCoverage& seen;
  Tokens& tokens;
  CustomMutators& mutators;
  Runner& runner;
  OutputFolder& folder;
};

/// The loop that joins the parts, and the saving and restoring of them all.
class Fuzzer : private Preparations {
 public:
  explicit Fuzzer(const Preparations& preparations);

  /// Restores `state`, loads the queue and `seeds`, and fuzzes until the runner stops.
  void run(const SavedState& state, std::vector<SeedFile> seeds);

 private:
  void load(const SavedState& state, std::vector<SeedFile> seeds);
  void restore_learning(const SavedState& state);
  void begin_sync();
  Entry& select_entry();
  void visit(Entry& entry);
  [[nodiscard]] bool mutators_accept(const Entry& entry);
  void mutate(Visit& visit, const VisitPlan& plan);
  void count_cycle();
  void heartbeat();
  void refresh_statistics();
  void checkpoint(bool last);

  const Tuning tuning_;
  Rng rng_;
  Archive archive_;
  Corpus corpus_;
  Findings findings_;
  Calibrator calibrator_;
  Triage triage_;
  Workbench bench_;
  Havoc havoc_;
  InputToState input_to_state_;
  Speedometer speedometer_;
  Reports reports_;
  std::optional<Sync> sync_;

  /// The custom mutators have heard of the entries before it.
  SeedId next_announced_ = 0;
  std::uint64_t cycle_ = 0;
  std::uint32_t found_before_cycle_ = 0;
  CampaignClock::Duration next_checkpoint_{};
};

}  // namespace beagle
