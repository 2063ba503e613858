#pragma once

#include "engine/execution/batch.h"

// Under -C the campaign explores the ways to reach a crash. The rest of the engine need not know: it is shown
// crashes as ordinary runs that still carry their signal, and ordinary runs as having reached nothing.
namespace beagle {

inline void show_as_exploration(RunResult& result) {
  if (result.outcome == Outcome::kOk) result = {};
  if (result.outcome == Outcome::kCrash) result.outcome = Outcome::kOk;
}

/// For a result with its trace that show_as_exploration() has changed.
[[nodiscard]] inline bool is_explored_crash(const RunResult& result) {
  return result.outcome == Outcome::kOk && !result.trace.empty();
}

[[nodiscard]] inline RunResult as_it_ran(RunResult result) {
  if (is_explored_crash(result)) result.outcome = Outcome::kCrash;
  return result;
}

}  // namespace beagle
