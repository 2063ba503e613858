#pragma once

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>

#include "engine/status.h"

namespace beagle {

/// Reasons to stop that can be read off the status.
struct StopRules {
  /// AFL_EXIT_ON_TIME, AFL_EXIT_WHEN_DONE and AFL_BENCH_JUST_ONE.
  std::optional<std::chrono::seconds> without_finds{};
  bool when_done = false;
  bool after_one_entry = false;

  /// Completes "Stopping: ...".
  [[nodiscard]] std::optional<std::string> reason_to_stop(const Status& s) const {
    constexpr std::uint64_t kBarrenCycles = 100;
    if (without_finds && s.now - std::max(s.last_find, s.start_time) > without_finds->count()) {
      return "nothing was found for " + std::to_string(without_finds->count()) + " s (AFL_EXIT_ON_TIME)";
    }
    if (when_done && s.cycles_without_finds > kBarrenCycles && s.pending == 0) {
      return "over 100 cycles found nothing (AFL_EXIT_WHEN_DONE)";
    }
    if (after_one_entry && s.pending < s.corpus_count) return "an entry has been fuzzed (AFL_BENCH_JUST_ONE)";
    return std::nullopt;
  }
};

}  // namespace beagle
