#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tools/compare/plan.h"

namespace beagle::compare {

/// How far a trial had come.
struct Moment {
  double seconds = 0;
  double runs = 0;

  /// In the budget's own unit.
  [[nodiscard]] double spent(const Budget& budget) const { return budget.in_runs() ? runs : seconds; }
};

struct CoverageStep {
  Moment moment;
  std::uint32_t edges = 0;
};

/// Crashes are one bug if afl-triage would say so.
struct BugId {
  std::uint8_t signal = 0;
  /// For the reader; safe to print.
  std::string headline;
  std::string signature;

  bool operator==(const BugId& other) const { return signature == other.signature; }
};

/// A bug's first appearance in a trial.
struct Sighting {
  BugId bug;
  Moment moment;
  /// Relative to the trial's folder of finds.
  std::string input;
};

struct TrialResult {
  /// The fuzzer's command, by the clock; and its processor time, descendants included.
  double seconds = 0;
  double cpu_seconds = 0;
  /// 0 if the fuzzer does not tell.
  std::uint64_t runs = 0;
  /// The fuzzer gave up at a finding, as libFuzzer does.
  bool ended_early = false;
  /// Inputs saved within the budget, seeds included if the fuzzer copies them.
  std::uint32_t corpus = 0;
  /// Saved crashes that crash the judging build, and those that do not.
  std::uint32_t crashes = 0;
  std::uint32_t unrepeated_crashes = 0;
  /// Each rise in coverage, in order.
  std::vector<CoverageStep> coverage{};
  std::vector<Sighting> bugs{};

  [[nodiscard]] std::uint32_t edges() const { return coverage.empty() ? 0 : coverage.back().edges; }
  [[nodiscard]] std::optional<double> runs_per_second() const {
    return runs == 0 ? std::nullopt : std::optional{static_cast<double>(runs) / seconds};
  }
};

/// By configuration, then by trial.
using Results = std::vector<std::vector<TrialResult>>;

}  // namespace beagle::compare
