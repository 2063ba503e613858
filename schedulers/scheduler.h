#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/state.h"

namespace beagle {

/// One line of fuzzer_stats.
struct SchedulerStatistic {
  std::string key;
  std::string value;
};

/// What seed, energy and mutation schedulers have in common. None of them reads a clock (the pacemaker
/// aside) or draws on any generator but the one passed in, so equal seeds repeat a campaign.
class Scheduler {
 public:
  Scheduler() = default;
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  virtual ~Scheduler() = default;

  /// The spelling in fuzzer_stats and on screen, such as "differential avg/norm".
  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual std::vector<SchedulerStatistic> statistics() const { return {}; }

  /// Writes what was learnt and cannot be rebuilt from the queue.
  virtual void save(StateWriter& /*out*/) const {}
  /// Whether load() understands what a scheduler of that name() saved.
  [[nodiscard]] virtual bool resumes(std::string_view saved_name) const { return saved_name == name(); }
  /// Comes after init() and after the resumed seeds have been reported, which may be more or fewer than at
  /// the save. Changes nothing if it throws.
  virtual void load(StateReader& /*in*/) {}
};

}  // namespace beagle
