#pragma once

#include <span>

#include "engine/bugs/examiner.h"
#include "engine/evaluation/evaluator.h"
#include "tools/compare/harvest.h"
#include "tools/compare/plan.h"
#include "tools/compare/result.h"

namespace beagle::compare {

/// Measures one trial's finds on the plan's target, so that no fuzzer's own count is believed. Both calls
/// return early, with part of the work done, once a stop is requested.
class Measurer {
 public:
  /// Starts the target, and throws a UserError if that fails. `plan` must outlive the replay.
  explicit Measurer(const Plan& plan);

  /// Extends `result.coverage`. An input that times out adds nothing, since its trace is not repeatable.
  void add_coverage(std::span<const Find> inputs, TrialResult& result);
  /// Runs each in a new process, and fills in `result`'s crashes and bugs, naming files from `folder`.
  void add_crashes(std::span<const Find> inputs, const std::filesystem::path& folder, TrialResult& result);

 private:
  /// Runs as many of `inputs`, from the first, as fit one batch.
  std::span<const RunResult> run(std::span<const Find> inputs);
  BugId bug_of(ByteView input, std::uint8_t signal);

  const Plan& plan_;
  Evaluator evaluator_;
  std::optional<Examiner> examiner_;
  Batch batch_;
};

}  // namespace beagle::compare
