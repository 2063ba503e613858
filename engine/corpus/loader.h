#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "engine/corpus/corpus.h"
#include "engine/findings/assessor.h"
#include "engine/storage/seed_files.h"

namespace beagle {

/// Fills the corpus before fuzzing begins, from the queue of an earlier start and from the seeds. Everything
/// is run again, so a rebuilt target needs no special care.
class Loader {
 public:
  Loader(const CampaignOptions& options, Evaluator& evaluator, Assessor& assessor, Findings& findings,
         Corpus& corpus, CampaignObserver& observer, BugKeeper& bugs)
      : options_{options},
        evaluator_{evaluator},
        assessor_{assessor},
        findings_{findings},
        corpus_{corpus},
        observer_{observer},
        bugs_{bugs},
        skipped_{observer} {}

  /// Lists the queue's files in the corpus. Any that the campaign did not name are added to `seeds`.
  void list_queue(const OutputFolder& folder, std::vector<SeedFile>& seeds);
  /// Runs the listed entries, then the seeds that the queue lacks. Stops early if the evaluator does. Throws
  /// a UserError that names `source` if nothing is usable.
  void load(const std::vector<SeedFile>& seeds, const std::filesystem::path& source);

 private:
  void load_entry(Entry& entry);
  void load_seed(const SeedFile& seed);
  [[nodiscard]] std::optional<RunResult> run_once(ByteView bytes);
  [[nodiscard]] bool ends_normally(const std::filesystem::path& path, ByteView bytes, const RunResult& first);
  std::optional<Calibration> calibrate(const std::filesystem::path& path, ByteView bytes, SeedId id);
  void skip(const std::filesystem::path& path, const RunResult& result);

  const CampaignOptions& options_;
  Evaluator& evaluator_;
  Assessor& assessor_;
  Findings& findings_;
  Corpus& corpus_;
  CampaignObserver& observer_;
  BugKeeper& bugs_;
  SkippedSeeds skipped_;
  Batch batch_;
  /// Views into the corpus, which nothing trims during loading.
  std::unordered_set<std::string_view> contents_;
  /// The seeds of earlier starts, by seed_field().
  std::unordered_multimap<std::string, SeedId> earlier_seeds_;
};

}  // namespace beagle
