#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "schedulers/registry.h"

namespace beagle::test {

inline constexpr std::array<std::string_view, 17> kOperators = {"a", "b", "c", "d", "e", "f", "g", "h", "i",
                                                                "j", "k", "l", "m", "n", "o", "p", "q"};
inline constexpr OperatorSet kAllOperators = first_operators(17);
inline constexpr OperatorSet kWithoutTokens = first_operators(15);

/// The three schedulers, after init().
inline Schedulers started(const SchedulerOptions& options, Rng& rng, OperatorSet usable = kAllOperators) {
  Schedulers schedulers = make_schedulers(options);
  schedulers.seed->init(rng);
  schedulers.energy->init(rng);
  schedulers.mutation->init(kOperators, usable, rng);
  return schedulers;
}

/// The message of the UserError that `action` throws, or "accepted".
inline std::string error_of(const auto& action) {
  try {
    action();
    return "accepted";
  } catch (const UserError& error) {
    return error.what();
  }
}

inline std::string statistic(const Scheduler& scheduler, std::string_view key) {
  for (const SchedulerStatistic& line : scheduler.statistics()) {
    if (line.key == key) return line.value;
  }
  return "missing";
}

/// The seeds of the next `count` visits, of `runs` runs each.
inline std::vector<SeedId> visits(SeedScheduler& scheduler, std::size_t count, std::uint64_t runs = 1) {
  Rng rng{1};
  std::vector<SeedId> seeds(count);
  for (SeedId& seed : seeds) {
    seed = scheduler.select(rng);
    scheduler.report_stage({.seed = seed, .runs = runs});
    scheduler.report_visit(seed);
  }
  return seeds;
}

}  // namespace beagle::test
