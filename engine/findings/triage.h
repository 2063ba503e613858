#pragma once

#include <functional>
#include <span>
#include <vector>

#include "engine/corpus/corpus.h"
#include "engine/findings/calibration.h"
#include "engine/findings/findings.h"

namespace beagle {

/// What came of one input.
struct Verdict {
  /// It joined the queue.
  bool find = false;
  bool new_edge = false;
  /// It was saved in crashes/.
  bool unique_crash = false;
};

/// How the input at an index of a batch was made. Asked only of the few that may be saved.
using OriginOf = std::function<Origin(std::size_t)>;

/// Sorts the results of a batch into queue entries, findings and the rest.
class Triage {
 public:
  Triage(Runner& runner, SeenCoverage& seen, Calibrator& calibrator, Corpus& corpus, Findings& findings,
         Statistics& statistics, const Tuning& tuning)
      : runner_{runner},
        seen_{seen},
        calibrator_{calibrator},
        corpus_{corpus},
        findings_{findings},
        statistics_{statistics},
        tuning_{tuning} {}

  /// Gives a verdict for each result of the batch that ran last, valid until the next call. Of several inputs
  /// that show the same new coverage, only the first is a find.
  std::span<const Verdict> judge(const Batch& batch, const OriginOf& origin_of);

 private:
  Verdict judge_novel(const Candidate& candidate);
  Novelty settle_novelty(Trace observed, Trace fresh);

  Runner& runner_;
  SeenCoverage& seen_;
  Calibrator& calibrator_;
  Corpus& corpus_;
  Findings& findings_;
  Statistics& statistics_;
  const Tuning& tuning_;
  std::vector<Verdict> verdicts_;
  std::vector<std::size_t> novel_;
};

}  // namespace beagle
