#pragma once

#include <functional>
#include <vector>

#include "engine/corpus/corpus.h"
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
  /// Evaluator::calibrate(), with any finding taken as coming from `origin`.
  std::optional<Calibration> calibrate(ByteView input, const Origin& origin);

 private:
  Gain assess_novel(const Candidate& candidate);

  Evaluator& evaluator_;
  Corpus& corpus_;
  Findings& findings_;
  const Tuning& tuning_;
  std::vector<std::size_t> novel_;
};

}  // namespace beagle
