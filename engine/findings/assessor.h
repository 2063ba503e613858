#pragma once

#include <functional>
#include <unordered_map>
#include <vector>

#include "engine/corpus/corpus.h"
#include "engine/findings/checksums.h"
#include "engine/findings/findings.h"

namespace beagle {

/// What came of one input.
struct Gain {
  /// It joined the queue.
  bool find = false;
  bool new_edge = false;
  /// It was saved in crashes/.
  bool unique_crash = false;
};

/// How the input at an index of a batch was made. Asked only of the few that may be saved.
using OriginOf = std::function<Origin(std::size_t)>;

/// Sorts results into findings, by the objective; queue entries, by the feedback; and the rest.
class Assessor {
 public:
  Assessor(Evaluator& evaluator, Corpus& corpus, Findings& findings, const Tuning& tuning)
      : evaluator_{evaluator}, corpus_{corpus}, findings_{findings}, tuning_{tuning} {}

  /// Extends `gains` to all the results of the batch that ran last. Of several inputs that show the same new
  /// coverage, only the first is a find.
  void assess(const Batch& batch, const OriginOf& origin_of, std::vector<Gain>& gains);
  /// The same for a batch that ran with its checksums forced. What looks new is repaired and run again, and
  /// only that run counts.
  void assess_forced(const Batch& batch, const OriginOf& origin_of, std::vector<Gain>& gains);
  [[nodiscard]] Checksums& checksums() { return checksums_; }
  /// Evaluator::calibrate(), with any finding taken as coming from `origin`.
  std::optional<Calibration> calibrate(ByteView input, const Origin& origin);

 private:
  Gain assess_novel(const Candidate& candidate);
  [[nodiscard]] bool deserves_repair(const RunResult& forced);
  /// For a forced crash whose repaired input is in repaired_, if that has not crashed. Gives whether a crash
  /// was saved.
  [[nodiscard]] bool follow_up(const Candidate& forced);

  Evaluator& evaluator_;
  Corpus& corpus_;
  Findings& findings_;
  const Tuning& tuning_;
  std::vector<std::size_t> novel_;

  Checksums checksums_{evaluator_};
  Batch repaired_;
  std::vector<Gain> repaired_gains_;
  FindingHistory forced_findings_;
  std::uint64_t repeated_findings_ = 0;
  /// How often each hit was new in a forced run.
  std::unordered_map<Hit, std::uint64_t> sightings_;
};

}  // namespace beagle
